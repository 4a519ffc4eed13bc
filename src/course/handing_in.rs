//! Who handed in what: a folder of a lecturer's own, or a download from Moodle or Canvas.

use super::archives::{Allowance, MOST_DEPTH, is_archive, name_of, unpack};
use cellsim_files::{Error, Result};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// What systems and editors leave behind, besides hidden files.
const LITTER: [&str; 3] = ["__macosx", "thumbs.db", "desktop.ini"];
/// Beside students' work, such a file is the lecturer's.
const SHEETS: [&str; 5] = ["csv", "xls", "xlsx", "ods", "ron"];

/// A student's number in a course's system.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Id {
    Moodle(u64),
    Canvas(u64),
}

/// A file or a folder of one student's.
pub struct Item {
    pub path: PathBuf,
    /// As the student called it.
    pub name: String,
    /// Canvas numbers uploads in order.
    pub upload: Option<u64>,
}

#[derive(Default)]
pub struct Student {
    pub name: String,
    pub id: Option<Id>,
    pub is_late: bool,
    pub items: Vec<Item>,
}

pub fn is_litter(name: &str) -> bool {
    name.starts_with(['.', '#'])
        || name.ends_with('~')
        || LITTER.contains(&name.to_lowercase().as_str())
}

pub fn entries(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths =
        folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| !is_litter(&name_of(path)));
    paths.sort();
    Ok(paths)
}

impl Student {
    fn with(name: &str, id: Option<Id>, item: Item) -> Student {
        Student { name: name.into(), id, is_late: false, items: vec![item] }
    }

    /// All of a folder or a file is one student's.
    pub fn alone(path: &Path) -> Student {
        let name = name_of(&std::path::absolute(path).unwrap_or(path.into()));
        Student::with(&name, None, Item { path: path.into(), name: name.clone(), upload: None })
    }

    /// `Ann Lee_123_assignsubmission_file_`, and then a file's name unless it is a folder.
    fn of_moodle(path: &Path) -> Option<Student> {
        let whole = name_of(path);
        let (who, what) = whole.split_once("_assignsubmission_")?;
        let (name, number) = who.rsplit_once('_')?;
        let file = what.split_once('_').map_or("", |(_, file)| file);
        let item = Item { path: path.into(), name: file.into(), upload: None };
        Some(Student::with(name, Some(Id::Moodle(number.parse().ok()?)), item))
    }

    /// `leeann_123_4567_program.s`, with `_LATE` after the name if it was.
    fn of_canvas(path: &Path) -> Option<Student> {
        let whole = name_of(path);
        let parts: Vec<_> = whole.split('_').collect();
        let number = |at: usize| parts.get(at)?.parse::<u64>().ok();
        let at = (1..parts.len().saturating_sub(2))
            .find(|at| number(*at).and(number(at + 1)).is_some())?;
        let is_late = at > 1 && parts[at - 1].eq_ignore_ascii_case("late");
        let item =
            Item { path: path.into(), name: parts[at + 2..].join("_"), upload: number(at + 1) };
        let name = parts[..at - usize::from(is_late)].join("_");
        Some(Student { is_late, ..Student::with(&name, Some(Id::Canvas(number(at)?)), item) })
    }

    fn of_system(path: &Path) -> Option<Student> {
        Student::of_moodle(path).or_else(|| Student::of_canvas(path))
    }
}

/// A name without the number that a second download or upload gives it, as in `a (2).s` or `a-2.s`.
pub fn unnumbered(name: &str) -> Option<(String, u64)> {
    let (stem, rest) = name.split_at(name.find('.').unwrap_or(name.len()));
    let bracketed = || stem.strip_suffix(')')?.rsplit_once('(');
    let (start, number) = bracketed().or_else(|| stem.rsplit_once('-'))?;
    Some((format!("{}{rest}", start.trim_end()), number.parse().ok()?))
}

/// The entries that stand for students, once any wrapping is off.
fn class_entries(
    given: &Path,
    unpacked: &Path,
    is_own: &dyn Fn(&Path) -> bool,
) -> Result<Vec<PathBuf>> {
    let refusal = |path: &Path, error| {
        Error::input(format!(
            "{}: cannot be read: {error}; name a folder or a zip of submissions",
            path.display()
        ))
    };
    let (mut allowance, mut depth) = (Allowance::of_class(), 0);
    let mut open = |path: &Path| {
        depth += 1;
        let into = unpacked.join(format!("download-{depth}"));
        let folder = if is_archive(path) {
            unpack(path, &into, &mut allowance).map(|()| &*into)
        } else {
            Ok(path)
        };
        let inside = folder.and_then(entries).map_err(|error| refusal(path, error))?;
        Ok(Vec::from_iter(inside.into_iter().filter(|own| !is_own(own))))
    };
    let mut class = open(given)?;
    let mut paths = class.clone();
    for level in 0..MOST_DEPTH {
        let [only] = &paths[..] else { break };
        let may_wrap = Student::of_system(only).is_none() && !only.is_symlink();
        paths = if may_wrap { open(only).unwrap_or_default() } else { Vec::new() };
        // One student's own folder or zip is no wrapping.
        let is_of_system = paths.iter().any(|own| Student::of_system(own).is_some());
        if is_of_system || level == 0 && is_archive(given) && paths.len() > 1 {
            class.clone_from(&paths);
        }
    }
    Ok(class)
}

/// The students in order, and a note on each file that is nobody's. `is_own` tells the lecturer's files.
pub fn class(
    given: &Path,
    unpacked: &Path,
    is_own: &dyn Fn(&Path) -> bool,
) -> Result<(Vec<Student>, Vec<String>)> {
    let paths = class_entries(given, unpacked, is_own)?;
    // A name such as `lab_1_2_ann.s` could pass for one of Canvas's.
    let is_system =
        2 * paths.iter().filter_map(|own| Student::of_system(own)).count() > paths.len();
    let (mut students, mut notes) = (BTreeMap::<_, Student>::new(), Vec::new());
    for path in &paths {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let mut student = match Student::of_system(path).filter(|_| is_system) {
            Some(student) => student,
            None if path.is_file()
                && (SHEETS.contains(&&extension[..])
                    || is_system && !super::programs::may_hold_program(path)) =>
            {
                notes.push(format!("{} is no student's work, and was passed over", name_of(path)));
                continue;
            }
            None => Student::alone(path),
        };
        // `group-2.s` beside `group.s` may well be somebody else's, but a number in brackets is a second download.
        let original = unnumbered(&student.name)
            .filter(|_| student.id.is_none() && student.name.contains('('));
        if let Some((name, _)) =
            original.filter(|(name, _)| paths.contains(&path.with_file_name(name)))
        {
            student.name = name;
        }
        let key = (student.id.is_none().then(|| student.name.clone()), student.id.clone());
        let known = students.entry(key).or_default();
        student.items.append(&mut known.items);
        *known = Student { is_late: known.is_late || student.is_late, ..student };
    }
    let mut students: Vec<_> = students.into_values().collect();
    students.sort_by(|a, b| a.name.cmp(&b.name));
    Ok((students, notes))
}
