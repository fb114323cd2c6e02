//! Boosted decision trees. `forust` grows them; they are stored in a small form of our own.

use forust_ml::sampler::SampleMethod;
use forust_ml::{GradientBooster, Matrix};
use serde::{Deserialize, Serialize};

// Chosen on SciDuet's validation split.
pub const TREES: usize = 300;
const DEPTH: usize = 4;
const RATE: f32 = 0.05;
/// The share of the rows, and of the features, that each tree sees.
const SEEN: f32 = 0.4;
const LEAST_LEAF_WEIGHT: f32 = 20.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Node {
    Leaf(f32),
    /// A feature's column, a threshold, and what holds below it and from it on.
    Fork(Box<(usize, f32, Node, Node)>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trees(Vec<Node>);

pub struct Row {
    pub features: Vec<f32>,
    pub holds: bool,
    pub weight: f64,
}

impl Trees {
    pub fn fit(rows: &[Row], seed: u64) -> Result<Self, String> {
        let booster = grow(rows, seed)?;
        let trees = booster.trees.iter().map(|tree| Node::of(tree, 0));
        let start = Node::Leaf(booster.base_score as f32);
        Ok(Self([start].into_iter().chain(trees).collect()))
    }

    pub fn leaves(&self) -> usize {
        self.0.iter().map(Node::leaves).sum()
    }

    pub fn reads_only(&self, columns: usize) -> bool {
        self.0.iter().all(|it| it.reads_only(columns))
    }

    pub fn chance(&self, features: &[f32]) -> f64 {
        let odds: f32 = self.0.iter().map(|it| it.value(features)).sum();
        1.0 / (1.0 + f64::from(-odds).exp())
    }
}

fn grow(rows: &[Row], seed: u64) -> Result<GradientBooster, String> {
    let width = rows.first().map_or(0, |it| it.features.len());
    if rows.iter().all(|it| it.holds) || !rows.iter().any(|it| it.holds) {
        return Err("the talks take nothing from their papers, or everything".into());
    }
    let columns = (0..width).flat_map(|at| rows.iter().map(move |it| it.features[at].into()));
    let columns: Vec<f64> = columns.collect();
    let (labels, weights): (Vec<_>, Vec<_>) = (rows.iter())
        .map(|it| (f64::from(u8::from(it.holds)), it.weight))
        .unzip();
    let mut booster = GradientBooster::default()
        .set_iterations(TREES)
        .set_max_depth(DEPTH)
        .set_learning_rate(RATE)
        .set_min_leaf_weight(LEAST_LEAF_WEIGHT)
        .set_l2(10.0)
        .set_nbins(64)
        .set_sample_method(SampleMethod::Random)
        .set_subsample(SEEN)
        .set_colsample_bytree(SEEN.into())
        .set_allow_missing_splits(false)
        .set_seed(seed);
    let matrix = Matrix::new(&columns, rows.len(), width);
    (booster.fit(&matrix, &labels, &weights, None)).map_err(|it| it.to_string())?;
    Ok(booster)
}

impl Node {
    fn of(tree: &forust_ml::tree::Tree, at: usize) -> Self {
        let node = &tree.nodes[at];
        if node.is_leaf {
            return Self::Leaf((node.weight_value * 1e4).round() / 1e4);
        }
        let [below, above] = [node.left_child, node.right_child].map(|it| Self::of(tree, it));
        let threshold = (node.split_value as f32).min(f32::MAX);
        Self::Fork(Box::new((node.split_feature, threshold, below, above)))
    }

    fn leaves(&self) -> usize {
        match self {
            Self::Leaf(_) => 1,
            Self::Fork(fork) => fork.2.leaves() + fork.3.leaves(),
        }
    }

    fn reads_only(&self, columns: usize) -> bool {
        match self {
            Self::Leaf(_) => true,
            Self::Fork(fork) => {
                fork.0 < columns && fork.2.reads_only(columns) && fork.3.reads_only(columns)
            }
        }
    }

    fn value(&self, features: &[f32]) -> f32 {
        match self {
            Self::Leaf(value) => *value,
            Self::Fork(fork) => {
                let (column, threshold, below, above) = &**fork;
                let is_below = features[*column] < *threshold;
                if is_below { below } else { above }.value(features)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_of_two_features_is_learnt_and_stored_as_forust_has_it() {
        let row = |at: u16| {
            let (a, b) = (f32::from(at % 10), f32::from(at % 7));
            Row {
                features: [a, b].repeat(5),
                holds: a >= 5.0 && b < 3.0,
                weight: 1.0,
            }
        };
        let rows = Vec::from_iter((0..7000).map(row));
        let (trees, booster) = (Trees::fit(&rows, 1).unwrap(), grow(&rows, 1).unwrap());
        let stored: Trees = serde_json::from_str(&serde_json::to_string(&trees).unwrap()).unwrap();
        assert_eq!(stored, trees);
        for row in &rows[..70] {
            let features = Vec::from_iter(row.features.iter().map(|&it| f64::from(it)));
            let odds = booster.predict(&Matrix::new(&features, 1, features.len()), false)[0];
            let chance = stored.chance(&row.features);
            assert!((chance - 1.0 / (1.0 + (-odds).exp())).abs() < 1e-3);
            assert_eq!(chance > 0.5, row.holds);
        }
    }
}
