//! The tables and experiments that are compiled into the binary.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;

pub struct Catalogue {
    pub tables: Vec<Table>,
    pub experiments: BTreeMap<String, Experiment>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub name: String,
    pub kind: Kind,
    pub caption: String,
    /// The experiment that the others are tested against.
    pub against: String,
    pub rows: Vec<Row>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Overall,
    InterClass,
    IntraClass,
    Recall,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Row {
    pub experiment: String,
    pub label: String,
    #[serde(default)]
    pub published: Vec<Vec<f64>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Experiment {
    pub presets: Option<[String; 2]>,
    pub set: toml::Table,
    /// The `model_type` of its tiny model, if that is not BART's.
    pub family: Option<String>,
    pub seeds: Option<u64>,
    pub run: Option<String>,
    pub at_full_scale: Option<String>,
    /// As the source picks sentences, whatever the preset says.
    pub keeps_best_fifth: bool,
}

impl Catalogue {
    pub fn built_in() -> Self {
        let mut tables: BTreeMap<String, Vec<Table>> =
            toml::from_str(include_str!("tables.toml")).expect("a test reads it");
        Self {
            tables: tables.remove("table").unwrap_or_default(),
            experiments: toml::from_str(include_str!("experiments.toml")).expect("a test reads it"),
        }
    }

    /// As it is at full scale, where the ranker-fed LED's jobs train the thesis's own.
    pub fn at_full_scale(mut self) -> Self {
        let mut tables = std::mem::take(&mut self.tables);
        for table in &mut tables {
            table.against = self.name_at_full_scale(&table.against);
            let mut seen = HashSet::new();
            table.rows.retain_mut(|row| {
                row.experiment = self.name_at_full_scale(&row.experiment);
                seen.insert(row.experiment.clone())
            });
        }
        Self { tables, ..self }
    }

    pub fn name_at_full_scale(&self, name: &str) -> String {
        let own = self.experiments.get(name);
        let other = own.and_then(|experiment| experiment.at_full_scale.as_deref());
        other.unwrap_or(name).to_owned()
    }

    /// Those that the tables need, each once, in the order of their rows.
    pub fn needed(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for row in self.tables.iter().flat_map(|it| &it.rows) {
            if !names.contains(&&*row.experiment) {
                names.push(&*row.experiment);
            }
        }
        names
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_has_an_experiment_and_whole_figures() {
        let catalogue = Catalogue::built_in();
        assert_eq!(catalogue.needed().len(), catalogue.experiments.len());
        for table in &catalogue.tables {
            assert!(table.rows.iter().any(|it| it.experiment == table.against));
            let shape = match table.kind {
                Kind::Overall => vec![9],
                Kind::InterClass | Kind::IntraClass => vec![9; 4],
                Kind::Recall => vec![3],
            };
            for row in &table.rows {
                assert!(catalogue.experiments.contains_key(&row.experiment));
                assert!(
                    row.published.is_empty()
                        || row.published.iter().map(Vec::len).eq(shape.clone())
                );
            }
        }
    }
}
