// Things in time, stored so that any stretch is summed up in a few steps however many it holds.

/** The first index from `low` on at which the sorted `values` exceed `value`.
 * @param {Float64Array} values @param {number} value */
export function firstAbove(values, value, low = 0) {
  // The answer is usually near, so the search widens before it narrows.
  let step = 1;
  while (low + step < values.length && values[low + step - 1] <= value) [low, step] = [low + step, 2 * step];
  let high = Math.min(low + step, values.length);
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] > value) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Things with a start and an end, in order of start. They may overlap. */
export class Rows {
  /** @param {() => number} next reads a number of a scene @param {number} width how many details each has */
  constructor(next, width) {
    const count = next();
    this.start = new Float64Array(count);
    this.end = new Float64Array(count);
    /** The latest end so far, which can be searched although rows overlap. */
    this.reach = new Float64Array(count);
    this.details = Array.from({ length: width }, () => new Float64Array(count));
    for (let row = 0, start = 0, reach = 0; row < count; row++) {
      this.start[row] = start += next();
      this.end[row] = start + next();
      this.reach[row] = reach = Math.max(reach, this.end[row]);
      for (let column = 0; column < width; column++) this.details[column][row] = next();
    }
  }

  /** @param {number} row */
  detailsOf(row) {
    return this.details.map((column) => column[row]);
  }

  /** Visits the rows that are under way at some time from `from` to `to`, until `visit` gives false.
   * @param {number} from @param {number} to @param {(row: number) => boolean | void} visit */
  within(from, to, visit) {
    const last = firstAbove(this.start, to);
    for (let row = firstAbove(this.reach, from); row < last; row++) {
      if (this.end[row] > from && visit(row) === false) return;
    }
  }

  /** Up to `most` of those. @param {number} from @param {number} to @param {number} most */
  list(from, to, most) {
    /** @type {number[]} */
    const found = [];
    this.within(from, to, (row) => found.push(row) < most);
    return found;
  }

  /** Sorts the rows into tracks. @param {(row: number) => number} trackOf @param {(row: number) => number} [weigh] */
  split(trackOf, weigh) {
    /** @type {number[][]} */
    const members = [];
    for (let row = 0; row < this.start.length; row++) (members[trackOf(row)] ??= []).push(row);
    return Array.from(members, (own) => new Track(this, own ?? [], weigh));
  }
}

/** Some of the rows, of which none overlap. */
export class Track {
  /** @param {Rows} rows @param {number[]} members @param {(row: number) => number} [weigh] */
  constructor(rows, members, weigh) {
    const count = members.length;
    this.row = Int32Array.from(members);
    this.start = new Float64Array(count);
    this.end = new Float64Array(count);
    /** The sum of the weights before each. A weight is a length, unless it is given. */
    this.sum = new Float64Array(count + 1);
    for (let at = 0; at < count; at++) {
      const row = members[at];
      this.start[at] = rows.start[row];
      this.end[at] = rows.end[row];
      this.sum[at + 1] = this.sum[at] + (weigh ? weigh(row) : this.end[at] - this.start[at]);
    }
  }

  /** The weight up to a time. `at` is the first that ends later. @param {number} time */
  weightBefore(time, at = firstAbove(this.end, time)) {
    if (at === this.end.length || time <= this.start[at]) return this.sum[at];
    const done = (time - this.start[at]) / (this.end[at] - this.start[at]);
    return this.sum[at] + done * (this.sum[at + 1] - this.sum[at]);
  }

  /** @param {number} from @param {number} to */
  weightWithin(from, to) {
    return this.weightBefore(to) - this.weightBefore(from);
  }
}
