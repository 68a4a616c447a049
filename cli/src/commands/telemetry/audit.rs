//! `telemetry audit`.

use std::path::PathBuf;

use serde_json::json;
use tamandua_telemetry::audit::{Estimate, Finding, Table};

use super::source::Source;
use crate::context::Context;
use crate::failure::{Failure, Result, ensure};
use crate::input::dataset::{self, cell};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Audit {
    #[command(flatten)]
    source: Source,
    /// The field that tells people apart, instead of the pseudonym
    #[arg(long, value_name = "FIELD")]
    by: Option<String>,
    /// Another data set, as CSV or JSON Lines, to try each field's join with
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// The column that tells people apart in that file, instead of each row being one
    #[arg(long, value_name = "COLUMN", requires = "against")]
    against_by: Option<String>,
    /// Flag a field once over this share of its values single someone out
    #[arg(long, value_name = "SHARE", default_value_t = 0.5)]
    threshold: f64,
}

impl Audit {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        ensure!((0.0..=1.0).contains(&self.threshold), Failure::usage("--threshold is a share from 0 to 1"));
        let other =
            self.against.as_ref().map(|path| dataset::read(path, self.against_by.as_deref())).transpose()?;
        let (reports, mut table) = (self.source.open(context)?, Table::default());
        let name = &reports.profile.name;
        if let Some(by) = self.by.as_ref().filter(|by| !reports.fields().any(|field| field == *by)) {
            return Err(Failure::usage(format!("`{name}` has no field `{by}`")));
        }
        reports.for_each(|stored| {
            let person = self
                .by
                .as_ref()
                .map_or(stored.pseudonym.map(hex::encode), |by| stored.fields.get(by).map(cell));
            let cells: Vec<_> = stored.fields.iter().map(|(field, value)| (field, cell(value))).collect();
            table.add_row(
                person.as_deref(),
                cells.iter().map(|(field, value)| (field.as_str(), value.as_str())),
            );
            Ok(())
        })?;

        let findings = table.findings(other.as_ref(), self.threshold);
        let flagged: Vec<_> =
            findings.iter().filter(|finding| finding.flagged).map(|finding| finding.field.as_str()).collect();
        let (count, unnamed) = (table.rows(), table.unnamed_rows());
        let fields = json!({ "count": count, "unnamed": unnamed, "threshold": self.threshold, "fields": findings, "flagged": flagged });
        context.print(&fields, || {
            let header =
                ["field", "values", "held by one", "by ten or fewer", "joins with", ""].map(String::from);
            let mut text = format!(
                "{}\n\nReports: {count}.",
                output::table([header].into_iter().chain(findings.iter().map(row)))
            );
            if unnamed > 0 {
                text += &format!(
                    " Of those, {unnamed} name nobody and count as a person each, so the risk may be higher."
                );
            }
            if !flagged.is_empty() {
                text += &format!(
                    "\nTo drop what is flagged: tamandua telemetry update {name} --from OWNER --drop {}",
                    flagged.join(",")
                );
            }
            text
        })
    }
}

fn row(finding: &Finding) -> [String; 6] {
    let figure = |estimate: Estimate, scale: f64, unit: &str| {
        let margin = if estimate.margin > 0.0 {
            format!(" ± {:.0}", (estimate.margin * scale).ceil())
        } else {
            String::new()
        };
        format!("{:.0}{margin}{unit}", estimate.value * scale)
    };
    let percent = |estimate| figure(estimate, 100.0, "%");
    let join = finding.join.as_ref().map_or("-".into(), |join| {
        format!(
            "{}: has {}, itself {} unique",
            join.column,
            percent(join.containment),
            percent(join.uniqueness)
        )
    });
    let flag = if finding.flagged { "FLAGGED" } else { "" }.into();
    [
        finding.field.clone(),
        figure(finding.values, 1.0, ""),
        percent(finding.uniqueness),
        percent(finding.rarity),
        join,
        flag,
    ]
}
