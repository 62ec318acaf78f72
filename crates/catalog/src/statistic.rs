//! A statistic from a row of either catalog.

use jiff::Timestamp;
use model::api::{StatisticKind, StatisticLine};
use model::statistic::{ExecutionResult, Measure, Statistic};

use crate::Error;

/// Its columns are named as in SSISDB's views, but for `id` and `name`.
pub trait StatisticRow {
    fn text(&self, column: &str) -> Result<String, Error>;

    fn number(&self, column: &str) -> Result<Option<i64>, Error>;

    fn time(&self, column: &str) -> Result<Timestamp, Error>;

    fn statistic(&self, kind: StatisticKind) -> Result<StatisticLine, Error> {
        let measure = match kind {
            StatisticKind::Executable => Measure::Executable {
                guid: self.text("executable_guid")?,
                package_path: self.text("package_path")?,
                result: match self.number("execution_result")? {
                    Some(0) => ExecutionResult::Success,
                    Some(2) => ExecutionResult::Completion,
                    _ => ExecutionResult::Failure,
                },
            },
            StatisticKind::Rows => Measure::Rows {
                path_id: self.text("dataflow_path_id_string")?,
                path_name: self.text("dataflow_path_name")?,
                source: self.text("source_component_name")?,
                destination: self.text("destination_component_name")?,
                rows: self.number("rows_sent")?.unwrap_or(0),
            },
            StatisticKind::Phase => Measure::Phase {
                component: self.text("subcomponent_name")?,
                phase: self.text("phase")?,
            },
        };
        let statistic = Statistic {
            package_name: self.text("package_name")?,
            name: self.text("name")?,
            execution_path: self.text("execution_path")?,
            start_time: self.time("start_time")?,
            end_time: self.time("end_time")?,
            measure,
        };
        let id = self.number("id")?.unwrap_or(0);
        Ok(StatisticLine { id, statistic })
    }
}
