//! A report as one HTML file that holds its own downloads, which are also saved beside it.

use crate::format::{printable, slug};
use crate::table::latex_text;
use crate::{Chart, Finding, Page, Section, Table};
use base64::Engine;
use cellsim_files::{Result, write_file};
use rayon::prelude::*;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

const KINDS: [(&str, &str, &str); 5] = [
    ("svg", "SVG", "image/svg+xml"),
    ("png", "PNG", "image/png"),
    ("pdf", "PDF", "application/pdf"),
    ("csv", "CSV", "text/csv"),
    ("tex", "LaTeX", "application/x-tex"),
];

fn escape(text: &str) -> String {
    html_escape::encode_double_quoted_attribute(&printable(text)).into()
}

fn definitions<'a>(class: &str, rows: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let row = |(name, value)| format!("<dt>{}</dt><dd>{}</dd>\n", escape(name), escape(value));
    let rows: String = rows.into_iter().filter(|row| !row.1.is_empty()).map(row).collect();
    if rows.is_empty() { rows } else { format!("<dl class=\"{class}\">\n{rows}</dl>\n") }
}

fn facts(class: &str, facts: &[(String, String)]) -> String {
    definitions(class, facts.iter().map(|(name, value)| (&name[..], &value[..])))
}

fn finding(Finding { claim, measured, verdict, rule }: &Finding) -> String {
    let verdict = verdict.to_string();
    let rows =
        [("The paper", claim), ("Measured", measured), ("Rule", rule), ("Verdict", &verdict)];
    definitions(&format!("finding {}", slug(&verdict)), rows.map(|(name, text)| (name, &text[..])))
}

/// A file name for each title, with its section's title too where that is needed to tell them apart.
fn names<'a>(titles: impl Iterator<Item = (&'a Section, &'a str)> + Clone) -> Vec<String> {
    let mut uses = HashMap::new();
    titles.clone().for_each(|(_, title)| *uses.entry(slug(title)).or_insert(0) += 1);
    let mut taken = BTreeSet::from([String::new(), "results".into(), "merged".into()]);
    let name = |(section, title): (&Section, &str)| {
        let is_plain = uses[&slug(title)] == 1 && !taken.contains(&slug(title));
        let stem =
            slug(&if is_plain { title.into() } else { format!("{} {title}", section.title) });
        let parts = (2..).map(|part| format!("{stem}-part-{part}"));
        let mut names = std::iter::once(stem.clone()).chain(parts);
        names.find(|name| taken.insert(name.clone())).unwrap_or_default()
    };
    titles.map(name).collect()
}

/// Saves a file, and gives a link that holds it too.
fn download(folder: &Path, name: &str, kind: &str, bytes: &[u8]) -> Result<String> {
    write_file(&folder.join(format!("{name}.{kind}")), bytes)?;
    let (_, label, media) = KINDS.into_iter().find(|own| own.0 == kind).unwrap_or_default();
    let data = base64::engine::general_purpose::STANDARD.encode(bytes);
    Ok(format!("<a download=\"{name}.{kind}\" href=\"data:{media};base64,{data}\">{label}</a>"))
}

fn caption(section: &Section, chart: &Chart) -> String {
    let input = section.method.iter().filter(|(name, _)| name == "Input");
    input.fold(chart.caption(), |caption, (_, input)| format!("{caption} Input: {input}."))
}

fn figure(folder: &Path, name: &str, section: &Section, chart: &Chart) -> Result<String> {
    let files = chart.files()?;
    let links = files.iter().map(|(kind, bytes)| download(folder, name, kind, bytes));
    Ok(format!(
        "<figure>{}<figcaption>{} <span>{}</span></figcaption></figure>\n",
        String::from_utf8_lossy(&files[0].1),
        escape(&caption(section, chart)),
        links.collect::<Result<Vec<_>>>()?.join(" · ")
    ))
}

fn table(folder: &Path, name: &str, table: &Table) -> Result<String> {
    let row = |(index, row): (usize, &Vec<String>)| {
        let tag = if index == 0 { "th" } else { "td" };
        let cells: String =
            row.iter().map(|cell| format!("<{tag}>{}</{tag}>", escape(cell))).collect();
        format!("<tr>{cells}</tr>\n")
    };
    Ok(format!(
        "<div class=\"table\"><table>\n<caption>{} <span>{}</span></caption>\n{}</table></div>\n",
        escape(&table.title),
        download(folder, name, "tex", table.latex().as_bytes())?,
        table.rows().iter().enumerate().map(row).collect::<String>()
    ))
}

/// The files that a page of ours offers. The first release linked to them, and held none.
fn offered(html: &str) -> BTreeSet<&str> {
    let is_ours = html.contains("<dl class=\"about\">");
    let values =
        ["<a download=\"", "<a href=\""].into_iter().flat_map(|start| html.split(start).skip(1));
    let is_download = |name: &&str| {
        let (stem, kind) = name.split_once('.').unwrap_or_default();
        is_ours && stem == slug(stem) && KINDS.iter().any(|own| own.0 == kind)
    };
    values.filter_map(|rest| rest.split('"').next()).filter(is_download).collect()
}

pub(crate) fn save(page: &Page, folder: &Path) -> Result<PathBuf> {
    let sections = page.sections.iter();
    let charts: Vec<_> =
        sections.clone().flat_map(|own| own.charts.iter().map(move |chart| (own, chart))).collect();
    let chart_names = names(charts.iter().map(|(own, chart)| (*own, &chart.title[..])));
    let figures = charts.par_iter().zip(&chart_names);
    let figures = figures.map(|((own, chart), name)| figure(folder, name, own, chart));
    let mut figures = figures.collect::<Result<Vec<_>>>()?.into_iter();
    let titles =
        sections.flat_map(|own| own.tables.iter().map(move |table| (own, &table.title[..])));
    let mut table_names = names(titles).into_iter();

    let mut html = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n<title>{0}</title>\n\
         <style>\n{1}</style>\n<h1>{0}</h1>\n",
        escape(&page.title),
        include_str!("page.css")
    );
    if !page.lead.is_empty() {
        html += &format!("<p class=\"lead\">{}</p>\n", escape(&page.lead));
    }
    html += &facts("about", &page.facts);
    for section in &page.sections {
        html += &format!("<h2>{}</h2>\n", escape(&section.title));
        html.extend(section.paragraphs.iter().map(|text| format!("<p>{}</p>\n", escape(text))));
        html += &facts("method", &section.method);
        html.extend(section.findings.iter().map(finding));
        html.extend(figures.by_ref().take(section.charts.len()));
        for (own, name) in section.tables.iter().zip(&mut table_names) {
            html += &table(folder, &format!("{name}-table"), own)?;
        }
    }
    if !charts.is_empty() {
        let float = |((section, chart), name): (&(&Section, &Chart), _)| {
            let caption = latex_text(&caption(section, chart));
            format!(
                "\\begin{{figure}}\n\\includegraphics{{{name}}}\n\\caption{{{caption}}}\n\\label{{fig:{name}}}\n\\end{{figure}}\n"
            )
        };
        let floats: String = charts.iter().zip(&chart_names).map(float).collect();
        let link = download(folder, "figures", "tex", floats.as_bytes())?;
        html += &format!(
            "<p class=\"method\">Every figure with its caption, for the PDF files: {link}</p>\n"
        );
    }
    let path = folder.join("index.html");
    let earlier = std::fs::read_to_string(&path).unwrap_or_default();
    write_file(&path, format!("{html}</html>\n"))?;
    for stale in offered(&earlier).difference(&offered(&html)) {
        let _ = std::fs::remove_file(folder.join(stale));
    }
    Ok(path)
}
