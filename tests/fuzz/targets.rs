//! What is done with each format: read it and, if it is accepted, use it as the commands do.

use cellsim_core::exec::{Image, Launch, exec};
use cellsim_core::{Cycle, Cycles, Machine, Options, SpeId};
use cellsim_files::{Error, Output, Result, Text};
use cellsim_reports::sweep::{Checked, CommandLine, Results, Spec, Sweep};
use cellsim_toolchain as toolchain;
use cellsim_traces::{Analysis, Format, Trace};
use std::io::Write;
use std::path::{Path, PathBuf};

/// Takes a scratch folder, and the bytes of the file `input` in it.
pub type Target = fn(&Path, &[u8]) -> Result<()>;

fn save(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) -> String {
    std::fs::write(folder.join(name), bytes).unwrap();
    folder.join(name).display().to_string()
}

fn input(folder: &Path) -> String {
    folder.join("input").display().to_string()
}

fn decode(bytes: &[u8]) -> Result<Text> {
    Text::decode("input".into(), bytes.into())
}

fn brief(machine: Machine, spes: usize) -> Options {
    let mut options = Options::simulated(machine, spes);
    options.max_cycles = Some(Cycles(30_000));
    options
}

/// Runs a workload natively, and gives its whole output.
fn run(workload: &str, arguments: &[&str]) -> Result<Vec<u8>> {
    let (job, mut output) = (cellsim_workloads::find(workload)?.job(arguments)?, Vec::new());
    let answer = job.run(&Options::native(1))?.result.expect("an accepted input does not fault");
    assert!(answer.json().is_object() && !answer.summary().is_empty());
    answer.write(&mut output).unwrap();
    answer.write_extras().map(|()| output)
}

pub fn baskets(folder: &Path, bytes: &[u8]) -> Result<()> {
    let mine = |file: &str| run("apriori", &[file, "--min-support=90%", "--algorithm=tuned"]);
    mine(&input(folder)).or(mine(&save(folder, "input.csv", bytes))).map(drop)
}

pub fn squares(folder: &Path, _: &[u8]) -> Result<()> {
    let _ = run("euler-parker", &[&input(folder), "--complete", "--limit=0"]);
    run("euler-parker", &[&input(folder), "--mates=any", "--limit=3"]).map(drop)
}

pub fn resume(folder: &Path, checkpoint: &Path, limit: &str) -> Result<()> {
    let squares = save(folder, "squares", "0123 2301 3210 1032\n".repeat(2));
    let checkpoint = checkpoint.display().to_string();
    run("euler-parker", &[&squares, "--checkpoint", &checkpoint, "--limit", limit]).map(drop)
}

pub fn checkpoint(folder: &Path, _: &[u8]) -> Result<()> {
    save(folder, "input.pairs", [b' '; 1000]);
    resume(folder, &folder.join("input"), "2")
}

pub fn matrix(folder: &Path, _: &[u8]) -> Result<()> {
    // A header may ask for a large matrix of zeros, whose product is slow.
    cellsim_workloads::find("mars")?.job(&["similarity", &input(folder)]).map(drop)
}

/// The SPEs' parsers against the baseline's, which share no code.
pub fn web_text(folder: &Path, _: &[u8]) -> Result<()> {
    for application in [&["inverted-index"][..], &["page-view-count"], &["word-count", "--unicode"]]
    {
        let [pipeline, baseline] = ["mars", "phoenix"].map(|algorithm| {
            run("mars", &[application, &[&input(folder), "--algorithm", algorithm]].concat())
        });
        assert_eq!(pipeline?, baseline?, "{application:?}");
    }
    Ok(())
}

pub fn task_graph(folder: &Path, _: &[u8]) -> Result<()> {
    let dot = run(
        "task-partition",
        &[&input(folder), "--bandwidth=2", "--max-expanded=5", "--method=girkar"],
    )?;
    let again = cellsim_workloads::find("task-partition")?.job(&[&save(folder, "again.dot", dot)]);
    assert_eq!(again.err(), None, "the output can be read back");
    Ok(())
}

pub fn partition_model(folder: &Path, _: &[u8]) -> Result<()> {
    run("task-partition", &["--method=neural", "--model", &input(folder), "--max-expanded=9"])
        .map(drop)
}

pub fn sparse_array(folder: &Path, bytes: &[u8]) -> Result<()> {
    let method = ["kd", "regular", "directional", "sliced", "workload"][bytes.len() % 5];
    let options = [&input(folder), "--chunk-size=2", "--queries=2", "--method", method];
    let as_table = || run("array-partition", &[&options[..], &["--columns=x,y"]].concat());
    run("array-partition", &options).or_else(|_| as_table()).map(drop)
}

pub fn options(folder: &Path, bytes: &[u8]) -> Result<()> {
    let text = decode(bytes)?;
    let [workload, option, value] = text.content.splitn(3, '\n').collect::<Vec<_>>()[..] else {
        return Err(Error::input("not three lines"));
    };
    let known = crate::samples::options().concat();
    if !String::from_utf8_lossy(&known).contains(&format!("{workload}\n{option}\n")) {
        return Err(Error::input("another option, which might write a file"));
    }
    let sample = match workload {
        "euler-parker" => "0\n",
        "task-partition" => "digraph { node [size=1] a -> b [size=5] }",
        _ => "1 2 3\n4 5 6\n",
    };
    run(workload, &[&save(folder, "sample", sample), &format!("{option}={value}")]).map(drop)
}

pub fn assemble(source: &[u8]) -> Result<Image> {
    Ok(toolchain::assemble_text(&decode(source)?, toolchain::Includes::Refused, 1 << 18)?.image)
}

fn example() -> Image {
    assemble(&crate::samples::assembly()[0]).unwrap()
}

fn execute(image: Image, options: &Options) {
    let mut launch = Launch::new(image.into());
    launch.argp = 0x1_0000;
    let stats =
        exec(options, &launch, &[], &[3, 4]).outcome.stats.expect("the machine was checked");
    assert!(stats.cores.iter().all(|work| work.cycles() == stats.cycles));
}

pub fn machine(_: &Path, bytes: &[u8]) -> Result<()> {
    let machine = Machine::from_ron(&decode(bytes)?.content).map_err(Error::input)?;
    assert_eq!(Machine::from_ron(&machine.to_ron()).as_ref(), Ok(&machine));
    let spes = machine.spe_count().min(2);
    execute(example(), &brief(machine, spes));
    Ok(())
}

fn use_image(image: Image) -> Result<()> {
    let _ =
        (toolchain::disassemble(&image), toolchain::timing_listing(&image, &Machine::default()));
    let _ = toolchain::write_elf(&image);
    execute(image, &brief(Machine::default(), 2));
    Ok(())
}

pub fn assembly(_: &Path, bytes: &[u8]) -> Result<()> {
    use_image(assemble(bytes)?)
}

pub fn elf(_: &Path, bytes: &[u8]) -> Result<()> {
    use_image(toolchain::read_elf("input", bytes)?)
}

fn use_trace(folder: &Path, path: &Path) -> Result<()> {
    let trace = Trace::open(path)?;
    let (analysis, header) = (Analysis::of(&trace)?, trace.header());
    let _ = (analysis.text(), analysis.json(), cellsim_traces::difference(&analysis, &analysis));
    let sink =
        Output::new(&if cfg!(unix) { PathBuf::from("/dev/null") } else { folder.join("out") })?;
    for format in [Format::Perfetto, Format::Csv, Format::Text, Format::Kanata(SpeId(0))] {
        let _ = cellsim_traces::export(&trace, format, &sink);
    }
    cellsim_traces::write_page(&trace, Cycle(0)..Cycle(u64::MAX), &sink)?;
    cellsim_traces::replay(&trace, &Options::simulated(header.machine.clone(), header.spes))
        .map(drop)
}

pub fn trace(folder: &Path, _: &[u8]) -> Result<()> {
    use_trace(folder, &folder.join("input"))
}

pub use trace as text_trace;

/// The length of a trace's start and first block.
pub fn header_bytes(file: &[u8]) -> usize {
    20 + u32::from_le_bytes(*file[12..].first_chunk().unwrap()) as usize
}

pub fn trace_records(folder: &Path, records: &[u8]) -> Result<()> {
    let mut packer = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(records).unwrap();
    let (packed, mut checksum, sample) =
        (packer.finish().unwrap(), flate2::Crc::new(), &crate::samples::trace()[0]);
    checksum.update(&packed);
    let frame = [packed.len() as u32, checksum.sum()].map(u32::to_le_bytes);
    let file = [&sample[..header_bytes(sample)], frame.as_flattened(), &packed].concat();
    use_trace(folder, save(folder, "input.trace", file).as_ref())
}

/// Takes any arguments, and finds no file in them.
struct Lenient;

impl CommandLine for Lenient {
    fn inputs(&self, _: &[String]) -> Vec<PathBuf> {
        Vec::new()
    }

    fn check(&mut self, _: &[String]) -> Result<Checked> {
        Ok(Checked::default())
    }
}

fn plan(folder: &Path, spec: &str) -> Result<Sweep> {
    Sweep::plan(
        &Spec::read(spec.as_ref())?,
        env!("CARGO_BIN_EXE_cellsim").as_ref(),
        folder,
        &mut Lenient,
    )
}

pub fn sweep(folder: &Path, _: &[u8]) -> Result<()> {
    plan(folder, &input(folder)).map(drop)
}

pub fn sweep_point(folder: &Path, bytes: &[u8]) -> Result<()> {
    let sweep = plan(folder, &save(folder, "sweep.ron", &crate::samples::sweep()[0]))?;
    sweep.run_locally(1, &Default::default())?;
    for point in folder.join("points").read_dir().unwrap() {
        std::fs::write(point.unwrap().path(), bytes).unwrap();
    }
    let results = Results::gather(&sweep);
    let _ = results.table().to_string();
    for chart in results.sections().iter().flat_map(|section| &section.charts) {
        let _ = chart.svg();
    }
    results.write_tables()?;
    results.failures().first().map_or(Ok(()), |failure| Err(Error::input(failure)))
}

pub fn assignment(folder: &Path, _: &[u8]) -> Result<()> {
    let program = save(folder, "program.s", "il $3, 3\nwrch $ch28, $3\nstop 0x2000\n");
    let mark = cellsim_course::Assignment::read(input(folder).as_ref())?.mark(program.as_ref());
    assert!(mark.points <= mark.possible && !mark.to_string().is_empty());
    Ok(())
}

pub fn hardware_table(folder: &Path, bytes: &[u8]) -> Result<()> {
    let mut read = Err(Error::input("neither"));
    for name in ["loops.tsv", "measurements.tsv"] {
        let table = save(folder, name, bytes);
        read = read.or(cellsim_validation::against_hardware(&Machine::default(), folder));
        std::fs::remove_file(table).unwrap();
    }
    read.map(|validation| _ = (validation.tables(), validation.sections()))
}

pub fn debugger(_: &Path, bytes: &[u8]) -> Result<()> {
    let (options, launch) = (brief(Machine::default(), 2), Launch::new(example().into()));
    let mut debugger = cellsim_course::Debugger::new(options, launch, Vec::new(), vec![3]);
    for (_, line) in decode(bytes)?.lines().take(30) {
        let _ = (debugger.command(line), debugger.panes(9));
    }
    Ok(())
}
