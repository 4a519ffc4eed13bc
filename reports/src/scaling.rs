//! How a run scales with the number of SPEs, and why.

use crate::laws::Law;
use crate::{Chart, Section, Style, Table, duration, memory_load, percent, significant};
use cellsim_core::{Activity, Machine, Stats, Work};

/// Activities as a chart groups them. The rest are "other stalls".
const GROUPS: [(&str, &[Activity]); 8] = [
    ("dual issue", &[Activity::DualIssue]),
    ("single issue", &[Activity::SingleIssue, Activity::Nop]),
    ("dependency", &[Activity::Dependency]),
    ("branch miss", &[Activity::BranchMiss, Activity::HintWait]),
    ("DMA wait", &[Activity::ChannelDma]),
    ("mailbox wait", &[Activity::ChannelMailbox]),
    ("other stalls", &[]),
    ("idle", &[Activity::Idle]),
];

fn group_of(activity: Activity) -> usize {
    let position =
        |test: &dyn Fn(&[Activity]) -> bool| GROUPS.iter().position(|(_, members)| test(members));
    position(&|members| members.contains(&activity)).or(position(&<[_]>::is_empty)).unwrap_or(0)
}

/// A stacked bar for each named piece of work, as shares of its cycles.
pub fn breakdown_chart(title: &str, x_label: &str, bars: &[(String, Work)]) -> Chart {
    let chart = Chart::new(title, x_label, "share of cycles (%)")
        .categories(bars.iter().map(|(name, _)| name));
    GROUPS.iter().enumerate().fold(chart, |chart, (group, (name, _))| {
        let share = |(_, work): &(String, Work)| {
            let cycles: u64 = work
                .activities()
                .filter(|(activity, _)| group_of(*activity) == group)
                .map(|(_, cycles)| cycles)
                .sum();
            100.0 * cycles as f64 / work.cycles().0.max(1) as f64
        };
        chart.with_values(*name, Style::Stack, bars.iter().map(share))
    })
}

fn spe_count(run: &Stats) -> usize {
    run.cores.len().saturating_sub(1)
}

fn spe_work(run: &Stats) -> Work {
    run.cores.iter().skip(1).copied().sum()
}

/// One job on the PPE alone and on rising numbers of SPEs, the first of which is the unit.
#[derive(Clone, Debug)]
pub struct Scaling {
    machine: Machine,
    input: String,
    ppe_alone: Option<Stats>,
    runs: Vec<Stats>,
    options: String,
    not_timed: String,
}

impl Scaling {
    /// `runs` holds at least one run.
    pub fn new(
        machine: &Machine,
        input: String,
        ppe_alone: Option<Stats>,
        runs: Vec<Stats>,
    ) -> Scaling {
        let (options, not_timed) = ("the defaults".into(), String::new());
        Scaling { machine: machine.clone(), input, ppe_alone, runs, options, not_timed }
    }

    /// Records the options of the runs, and the work that they leave to the host.
    pub fn measured_with(
        self,
        options: impl Into<String>,
        not_timed: impl Into<String>,
    ) -> Scaling {
        Scaling { options: options.into(), not_timed: not_timed.into(), ..self }
    }

    /// An empty section that says how the runs were made.
    pub fn section(&self, title: impl Into<String>) -> Section {
        Section::new(title).method(&self.input, &self.options).fact("Not timed", &self.not_timed)
    }

    /// The runs on SPEs.
    pub fn runs(&self) -> &[Stats] {
        &self.runs
    }

    fn seconds(&self, run: &Stats) -> f64 {
        self.machine.seconds(run.cycles)
    }

    fn over_spes(&self, value: impl Fn(&Stats) -> f64) -> Vec<(f64, f64)> {
        self.runs.iter().map(|run| (spe_count(run) as f64, value(run))).collect()
    }

    fn baseline(&self, value: impl Fn(&Stats) -> f64) -> Vec<(f64, f64)> {
        self.ppe_alone.iter().flat_map(|alone| self.over_spes(|_| value(alone))).collect()
    }

    /// The speed-up of `run` over the first run, taken as linear up to there.
    pub fn speed_up(&self, run: &Stats) -> f64 {
        self.runs
            .first()
            .map_or(1.0, |unit| spe_count(unit) as f64 * self.seconds(unit) / self.seconds(run))
    }

    fn fewest_spes(&self) -> usize {
        self.runs.first().map_or(1, spe_count)
    }

    /// Karp and Flatt's serial fraction: what Amdahl's law would need to explain the speed-up.
    fn serial_fraction(&self, run: &Stats) -> Option<f64> {
        let spes = spe_count(run) as f64;
        (spes > 1.0 && self.fewest_spes() == 1)
            .then(|| (1.0 / self.speed_up(run) - 1.0 / spes) / (1.0 - 1.0 / spes))
    }

    /// A row for each run.
    pub fn table(&self) -> Table {
        let mut table = Table::new([
            "SPEs",
            "simulated time",
            "speed-up",
            "against PPE",
            "efficiency",
            "serial fraction",
        ]);
        let against_ppe = |run: &Stats| {
            self.ppe_alone
                .iter()
                .map(|alone| significant(self.seconds(alone) / self.seconds(run)))
                .collect()
        };
        if let Some(alone) = &self.ppe_alone {
            table.push([
                "PPE alone".into(),
                duration(self.seconds(alone)),
                significant(self.speed_up(alone)),
                against_ppe(alone),
            ]);
        }
        for run in &self.runs {
            table.push([
                spe_count(run).to_string(),
                duration(self.seconds(run)),
                significant(self.speed_up(run)),
                against_ppe(run),
                percent(self.speed_up(run) / spe_count(run) as f64),
                self.serial_fraction(run).map(percent).unwrap_or_default(),
            ]);
        }
        table.titled("Scaling")
    }

    /// The number of SPEs after which no further one adds a quarter to the speed-up, unless the last does.
    pub(crate) fn knee(&self) -> Option<usize> {
        let curve = self.over_spes(|run| self.speed_up(run));
        let gains_little = |(spes, speed_up): &&(f64, f64)| {
            curve
                .iter()
                .all(|(more, faster)| more <= spes || faster - speed_up < 0.25 * (more - spes))
        };
        curve.split_last()?.1.iter().find(gains_little).map(|(spes, _)| *spes as usize)
    }

    /// The two laws of scaling, if there are more runs than they have parameters.
    fn laws(&self) -> Option<Section> {
        let curve = self.over_spes(|run| self.speed_up(run));
        (curve.len() >= 3 && self.fewest_spes() == 1).then_some(())?;
        let mut laws = vec![("Amdahl's law", Law::amdahl(&curve))];
        laws.extend(
            (curve.len() > 3).then(|| ("universal scalability law", Law::universal(&curve))),
        );
        let mut chart = Chart::new("Fitted laws of scaling", "SPEs", "speed-up over one SPE (×)")
            .with("simulated", Style::Points, curve.clone());
        let mut fits =
            Table::new(["Law", "contention", "coherence", "residual (root mean square)"]);
        for (name, law) in &laws {
            let last = curve[curve.len() - 1].0;
            let steps = (0..=40).map(|step| 1.0 + (last - 1.0) * f64::from(step) / 40.0);
            chart = chart.with(*name, Style::Guide, steps.map(|spes| (spes, law.speed_up(spes))));
            let figures = [law.contention, law.coherence, law.error(&curve)];
            fits.push([name.to_string()].into_iter().chain(figures.map(|own| format!("{own:.5}"))));
        }
        let mut residuals =
            Table::new(["SPEs", "speed-up"].into_iter().chain(laws.iter().map(|law| law.0)));
        for (spes, measured) in curve {
            let misses =
                laws.iter().map(|(_, law)| format!("{:+.3}", measured - law.speed_up(spes)));
            residuals.push([spes.to_string(), significant(measured)].into_iter().chain(misses));
        }
        let about = "The universal scalability law gives n SPEs a speed-up of n / (1 + contention × (n - 1) + \
                     coherence × n × (n - 1)). Amdahl's law is the same without coherence, and its contention is the \
                     serial fraction. Both are fitted by least squares. A residual is the simulated speed-up less the law's.";
        let section = self.section("Laws of scaling").text(about).chart(chart);
        Some(
            section
                .table(fits.titled("Fitted laws"))
                .table(residuals.titled("Residuals of the laws")),
        )
    }

    /// Why the curve falls short of the ideal, from where the extra SPE cycles of the last run went.
    pub fn explanation(&self) -> String {
        let (Some(unit), Some(last)) = (self.runs.first(), self.runs.last()) else {
            return String::new();
        };
        let (before, after, spes) = (spe_work(unit), spe_work(last), spe_count(last));
        let extra = |cycles: &dyn Fn(&Work) -> u64| cycles(&after) as f64 - cycles(&before) as f64;
        let serial = |run: &Stats| run.cores[0].computing().0 as f64 * spe_count(run) as f64;
        let waiting = extra(&|work| {
            work[Activity::ChannelMailbox] + work[Activity::ChannelOther] + work[Activity::Idle]
        });
        let for_ppe = (serial(last) - serial(unit)).clamp(0.0, waiting.max(0.0));
        let causes = [
            (for_ppe, "the SPEs wait while the PPE works alone".to_owned()),
            (waiting - for_ppe, "the SPEs wait for each other or for their next task".to_owned()),
            (
                extra(&|work| work[Activity::ChannelDma]),
                format!("the SPEs wait for DMA ({})", memory_load(last, &self.machine)),
            ),
            (
                extra(&|work| work.computing().0),
                "dividing the work adds work, which each SPE repeats or pads".to_owned(),
            ),
        ];
        let lost: f64 = causes.iter().map(|(cycles, _)| cycles.max(0.0)).sum();
        let mut reached =
            format!("{spes} SPEs give a speed-up of {}", significant(self.speed_up(last)));
        if let fewest @ 2.. = self.fewest_spes() {
            reached +=
                &format!(" (no run has one SPE, so that of {fewest} SPEs is taken as {fewest})");
        }
        match causes.iter().max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((cycles, cause)) if self.speed_up(last) < 0.99 * spes as f64 => {
                format!(
                    "{reached}. The curve bends mainly because {cause}: that is {} of the cycles lost.",
                    percent(cycles / lost)
                )
            }
            _ => format!("{reached}, so the curve does not bend."),
        }
    }

    /// Speed-up against the ideal.
    pub fn speed_up_chart(&self) -> Chart {
        let unit = match self.fewest_spes() {
            1 => "speed-up over one SPE (×)".into(),
            fewest => format!("speed-up, taken as {fewest} at {fewest} SPEs (×)"),
        };
        Chart::new("Speed-up", "SPEs", &unit)
            .with("ideal", Style::Guide, self.over_spes(|run| spe_count(run) as f64))
            .with("simulated", Style::Line, self.over_spes(|run| self.speed_up(run)))
            .with("PPE alone", Style::Guide, self.baseline(|alone| self.speed_up(alone)))
    }

    /// Where the SPEs' cycles went in each run.
    pub fn breakdown_chart(&self) -> Chart {
        let bars: Vec<_> =
            self.runs.iter().map(|run| (spe_count(run).to_string(), spe_work(run))).collect();
        breakdown_chart("Where the SPEs' cycles went", "SPEs", &bars)
    }

    /// Instructions stand in for operations, since most workloads have no floating point.
    fn roofline(&self) -> Chart {
        let point = |run: &Stats| {
            let instructions = spe_work(run).instructions as f64;
            (instructions / run.dma_bytes.max(1) as f64, instructions / self.seconds(run) / 1e9)
        };
        let points: Vec<_> = self.runs.iter().map(point).collect();
        let spes = self.runs.last().map_or(1, spe_count);
        let bandwidth = self.machine.memory.bandwidth_gb_s * f64::from(self.machine.chips.count);
        let peak = |spes: usize| 2.0 * self.machine.clock.core_ghz * spes as f64;
        let intensities = || points.iter().map(|(intensity, _)| *intensity);
        let (left, right) = (
            intensities().fold(peak(1) / bandwidth, f64::min) / 2.0,
            intensities().fold(peak(spes) / bandwidth, f64::max) * 2.0,
        );
        let roof = |spes: usize| {
            [(left, left * bandwidth), (peak(spes) / bandwidth, peak(spes)), (right, peak(spes))]
        };
        let order = match points.is_sorted_by_key(|point| point.1) {
            true => "from the bottom up",
            false => "in turn along the line",
        };
        Chart::new(
            "Roofline",
            "SPE instructions for each byte of DMA",
            "SPE instructions (billions a second)",
        )
        .logarithmic(true, true)
        .with("limit of one SPE", Style::Guide, roof(1))
        .with(format!("limit of {spes} SPEs"), Style::Guide, roof(spes))
        .with(
            format!("{} to {spes} SPEs, {order}", self.fewest_spes()),
            Style::Line,
            points.clone(),
        )
        .remark(if self.machine.chips.count > 1 {
            "The slope is that of both memory controllers together."
        } else {
            ""
        })
    }

    /// The whole scaling report.
    pub fn sections(&self) -> Vec<Section> {
        let time = Chart::new("Simulated time", "SPEs", "simulated time (ms)")
            .with("SPEs", Style::Line, self.over_spes(|run| 1e3 * self.seconds(run)))
            .with("PPE alone", Style::Guide, self.baseline(|alone| 1e3 * self.seconds(alone)));
        let serial = self.over_spes(|run| {
            self.serial_fraction(run).map_or(f64::NAN, |fraction| 100.0 * fraction)
        });
        let efficiency = Chart::new("Efficiency and serial fraction", "SPEs", "share (%)")
            .with(
                "efficiency",
                Style::Line,
                self.over_spes(|run| 100.0 * self.speed_up(run) / spe_count(run) as f64),
            )
            .with(
                "serial fraction (Karp-Flatt)",
                Style::Line,
                serial.into_iter().filter(|(_, share)| share.is_finite()),
            );
        let sections = [
            self.section("Scaling")
                .text(self.explanation())
                .text("Times are simulated. The PPE's model is coarser than the SPEs'.")
                .chart(self.speed_up_chart())
                .chart(time)
                .chart(efficiency)
                .table(self.table()),
            self.section("Where the cycles went")
                .chart(self.breakdown_chart())
                .chart(self.roofline()),
        ];
        sections.into_iter().chain(self.laws()).collect()
    }
}
