use crate::tasks::TrainingExample;

/// The part of a batch that goes through the network at once.
pub struct Pass<'a> {
    /// Their indices in the training split.
    pub examples: &'a [usize],
    /// The terms of their loss.
    pub targets: usize,
}

impl<'a> Pass<'a> {
    pub fn new(split: &[impl TrainingExample], examples: &'a [usize]) -> Self {
        let targets = examples.iter().map(|&index| split[index].targets()).sum();
        Self { examples, targets }
    }

    pub fn each_alone(split: &[impl TrainingExample], examples: &'a [usize]) -> Vec<Self> {
        examples
            .chunks(1)
            .map(|one| Self::new(split, one))
            .collect()
    }
}
