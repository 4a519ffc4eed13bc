//! Pegasus DAX: jobs with run times, the files that they use, and their parents.
//!
//! A sub-workflow is one task. As in Pegasus, a job also follows the job that writes a file that it reads.

use super::{Draft, DraftEdge, EdgeRates, check_size, weight};
use cellsim_files::{Error, Result, Text, excerpt};
use roxmltree::{Document, Node};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// The parser recurses, and a workflow nests three or four elements deep.
const MAX_DEPTH: usize = 100;
/// Tags, attributes and lines together. Each takes up to 150 bytes in memory.
const MAX_PARTS: usize = 6_000_000;

const JOBS: [&str; 3] = ["job", "dax", "dag"];

struct Workflow<'a> {
    text: &'a Text,
    /// Where each line starts, since asking the text for every edge would take quadratic time.
    line_starts: Vec<usize>,
}

fn named<'a, 'i>(parent: Node<'a, 'i>, name: &'a str) -> impl Iterator<Item = Node<'a, 'i>> {
    parent.children().filter(move |child| child.tag_name().name().eq_ignore_ascii_case(name))
}

fn attribute<'a>(element: Node<'a, '_>, name: &str) -> Option<&'a str> {
    let found = element.attributes().find(|own| own.name().eq_ignore_ascii_case(name));
    found.map(|own| own.value().trim())
}

/// The files that a job reads or writes, by name.
fn files<'a, 'i>(job: Node<'a, 'i>, link: &str) -> FxHashMap<&'a str, Node<'a, 'i>> {
    let linked = |uses: &Node| {
        attribute(*uses, "link")
            .is_some_and(|own| own.eq_ignore_ascii_case(link) || own.eq_ignore_ascii_case("inout"))
    };
    let by_name = |uses| Some((attribute(uses, "file").or(attribute(uses, "name"))?, uses));
    let streams: &[&str] = if link == "input" { &["stdin"] } else { &["stdout", "stderr"] };
    let streamed = streams.iter().flat_map(|stream| named(job, stream));
    streamed.chain(named(job, "uses").filter(linked)).filter_map(by_name).collect()
}

/// DAX 2 has an attribute for it, and DAX 3 a profile.
fn runtime<'a>(job: Node<'a, '_>) -> Option<&'a str> {
    let profile = || named(job, "profile").find(|own| attribute(*own, "key") == Some("runtime"));
    attribute(job, "runtime").or_else(|| profile()?.text())
}

impl Workflow<'_> {
    fn line(&self, element: Node) -> usize {
        self.line_starts.partition_point(|&start| start <= element.range().start)
    }

    fn refuse(&self, element: Node, message: String) -> Error {
        self.text.error(self.line(element), message)
    }

    fn required<'a>(&self, element: Node<'a, '_>, name: &str) -> Result<&'a str> {
        attribute(element, name).ok_or_else(|| {
            let tag = element.tag_name().name();
            self.refuse(element, format!("this <{tag}> has no `{name}`; add {name}=\"…\""))
        })
    }

    fn cost(&self, job: Node, id: &str) -> Result<f64> {
        let written = runtime(job).map_or_else(|| self.required(job, "runtime"), Ok)?;
        weight(written, || format!("the runtime of job `{}`", excerpt(id)))
            .map_err(|message| self.refuse(job, message))
    }

    fn size(&self, uses: Node) -> Result<f64> {
        weight(self.required(uses, "size")?, || "the file's size".into())
            .map_err(|message| self.refuse(uses, message))
    }

    fn read(&self, root: Node, rates: EdgeRates) -> Result<Draft> {
        let (mut draft, mut index_of) = (Draft::default(), FxHashMap::default());
        let (mut outputs, mut inputs) = (Vec::new(), Vec::new());
        let is_job =
            |own: &Node| JOBS.iter().any(|name| own.tag_name().name().eq_ignore_ascii_case(name));
        let jobs: Vec<_> = root.children().filter(is_job).collect();
        let has_runtimes = jobs.iter().any(|job| runtime(*job).is_some());
        let name = &self.text.name;
        if !has_runtimes {
            draft.notes.push(format!("{name}: no job has a runtime, so each costs 1"));
        }
        for &job in &jobs {
            let id = self.required(job, "id")?;
            if index_of.insert(id, draft.names.len()).is_some() {
                let message = format!("job `{}` is defined twice; rename one", excerpt(id));
                return Err(self.refuse(job, message));
            }
            draft.names.push(id.into());
            draft.costs.push(if has_runtimes { self.cost(job, id)? } else { 1.0 });
            outputs.push(files(job, "output"));
            inputs.push(files(job, "input"));
            check_size(self.text, self.line(job), draft.names.len(), 0)?;
        }
        let referred = |element| {
            let id = self.required(element, "ref")?;
            index_of.get(id).copied().ok_or_else(|| {
                self.refuse(element, format!("there is no job `{}`; correct the ref", excerpt(id)))
            })
        };
        let mut known = FxHashSet::default();
        let mut connect = |from: usize, to: usize, line: usize| {
            // Saying a dependency twice does not send its files twice.
            if known.insert((from, to)) {
                let mut cost = rates.default_cost.unwrap_or(0.0);
                if let Some(bandwidth) = rates.bandwidth {
                    let sent =
                        outputs[from].iter().filter(|(name, _)| inputs[to].contains_key(*name));
                    cost +=
                        sent.map(|(_, uses)| self.size(*uses)).sum::<Result<f64>>()? / bandwidth;
                }
                draft.edges.push(DraftEdge { from, to, cost, line });
            }
            check_size(self.text, line, 0, draft.edges.len()).map(|()| draft.edges.len())
        };
        let mut stated = 0;
        for child in named(root, "child") {
            let to = referred(child)?;
            for parent in named(child, "parent") {
                stated = connect(referred(parent)?, to, self.line(parent))?;
            }
        }
        // Of a file that several jobs write, or that one changes, nothing tells which version is read.
        let mut writers: FxHashMap<&str, Option<usize>> = FxHashMap::default();
        for (job, written) in outputs.iter().enumerate() {
            for file in written.keys() {
                let is_new = !writers.contains_key(file) && !inputs[job].contains_key(file);
                writers.insert(file, is_new.then_some(job));
            }
        }
        for (to, read) in inputs.iter().enumerate() {
            let parents = read.keys().filter_map(|file| *writers.get(file)?);
            for from in parents.collect::<BTreeSet<_>>() {
                connect(from, to, self.line(jobs[to]))?;
            }
        }
        if let implied @ 1.. = draft.edges.len() - stated {
            draft.notes.push(format!(
                "{name}: added {implied} edge(s) from the writer of a file to its reader"
            ));
        }
        if rates.bandwidth.or(rates.default_cost).is_none() {
            draft.notes.push(format!("{name}: edges cost nothing until --bandwidth gives a speed"));
        }
        Ok(draft)
    }
}

/// The offset of the first tag that is nested too deeply.
fn too_deep(xml: &str) -> Option<usize> {
    let mut depth = 0usize;
    xml.match_indices('<').map(|(at, _)| at).find(|&at| {
        let tag = xml[at + 1..].split('<').next().unwrap_or_default();
        if tag.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !tag.starts_with(['!', '?']) && !tag.contains("/>") {
            depth += 1;
        }
        depth > MAX_DEPTH
    })
}

pub(super) fn read(text: &Text, rates: EdgeRates) -> Result<Draft> {
    // XML allows nothing before its declaration, but editors leave blank lines there.
    let xml = text.content.trim_start();
    let skipped = text.content.len() - xml.len();
    if let Some(at) =
        memchr::memchr3_iter(b'<', b'=', b'\n', text.content.as_bytes()).nth(MAX_PARTS)
    {
        let message = format!(
            "has more than the limit of {MAX_PARTS} tags, attributes and lines; split the workflow"
        );
        return Err(text.error(text.line_at(at), message));
    }
    if let Some(at) = too_deep(xml) {
        let message = format!("elements nest more than {MAX_DEPTH} deep; give a Pegasus DAX file");
        return Err(text.error(text.line_at(skipped + at), message));
    }
    let document = Document::parse(xml).map_err(|error| {
        let line = text.line_at(skipped) + error.pos().row as usize - 1;
        text.error(line, format!("is not well-formed XML: {error}; repair the file"))
    })?;
    let start_of = |line: &str| line.as_ptr().addr().saturating_sub(xml.as_ptr().addr());
    let line_starts = text.lines().map(|(_, line)| start_of(line)).collect();
    let (workflow, root) = (Workflow { text, line_starts }, document.root_element());
    if !root.tag_name().name().eq_ignore_ascii_case("adag") {
        let found = excerpt(root.tag_name().name());
        let message = format!("the root is <{found}>, not <adag>; give a Pegasus DAX file");
        return Err(workflow.refuse(root, message));
    }
    workflow.read(root, rates)
}
