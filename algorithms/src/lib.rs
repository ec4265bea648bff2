//! The boundary and grouping methods of sectio, and its trained beat tracker.
//!
//! Each method is one file, built from the shared `steps`. [`register`] offers them all under their ids.

mod augment;
mod cbm;
mod cc;
mod cnmf;
mod cnn;
mod fmc2d;
mod foote;
pub mod formnet;
mod networks;
mod olda;
mod scluster;
mod sf;
mod siplca;
pub mod steps;
pub mod tactus;
#[cfg(test)]
mod testing;
mod training;
mod uniform;
mod vmo;

use sectio_core::Registry;

/// Adds every built-in boundary and grouping method, and the tracker `tactus`.
pub fn register(registry: &mut Registry) {
    registry
        .add_tracker::<tactus::Tactus>()
        .add_boundaries::<formnet::FormBoundaries>()
        .add_boundaries::<foote::Foote>()
        .add_boundaries::<sf::StructuralFeatures>()
        .add_boundaries::<scluster::SpectralClustering>()
        .add_boundaries::<vmo::MarkovOracle>()
        .add_boundaries::<olda::OrdinalDiscriminants>()
        .add_boundaries::<cbm::BlockMatching>()
        .add_boundaries::<cnmf::ConvexFactorisation>()
        .add_boundaries::<cc::ConstrainedClustering>()
        .add_boundaries::<siplca::ShiftInvariantPatterns>()
        .add_boundaries::<cnn::RollNetwork>()
        .add_boundaries::<cnn::MelNetwork>()
        .add_boundaries::<uniform::Uniform>()
        .add_grouping::<formnet::FormGroups>()
        .add_grouping::<fmc2d::FourierMagnitudes>()
        .add_grouping::<scluster::SpectralClustering>()
        .add_grouping::<vmo::MarkovOracle>()
        .add_grouping::<cnmf::ConvexFactorisation>()
        .add_grouping::<cc::ConstrainedClustering>()
        .add_grouping::<siplca::ShiftInvariantPatterns>()
        .add_trainable::<formnet::FormBoundaries>()
        .add_trainable::<olda::OrdinalDiscriminants>()
        .add_trainable::<cnn::RollNetwork>()
        .add_trainable::<cnn::MelNetwork>()
        .add_trainable::<tactus::Tactus>();
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use sectio_core::{About, Choice, ErrorKind, Estimate, GridKind, Input, MediaKind, Parameter, Result};

    use super::*;
    use crate::testing::{noise, textures, with_input};

    fn registry() -> Registry {
        let mut registry = Registry::empty();
        register(&mut registry);
        registry
    }

    /// Every boundary method with every grouping, each with the parameters that `choose` gives it.
    fn estimates(input: &Input, choose: impl Fn(&str, &[Parameter]) -> Choice) -> Result<Vec<Estimate>> {
        let (registry, end) = (registry(), input.grid().duration());
        let mut estimates = Vec::new();
        let takes_rows = |about: &About| !about.is_control && about.media.contains(&MediaKind::Features);
        for method in registry.boundaries.iter().filter(|method| takes_rows(method.about())) {
            let method = registry.boundaries.configure(&choose(&method.about().id, method.parameters()))?;
            let found = method.plugin.boundaries(input)?;
            for grouping in registry.groupings.iter() {
                let grouping = registry.groupings.configure(&choose(&grouping.about().id, grouping.parameters()))?;
                let groups = grouping.plugin.groups(input, &[&[0.0], &found.cuts[..], &[end]].concat())?;
                estimates.push(Estimate::assemble(0.0, end, found.clone(), Some(groups))?);
            }
        }
        Ok(estimates)
    }

    fn defaults(id: &str, _: &[Parameter]) -> Choice {
        Choice::new(id)
    }

    #[test]
    fn a_constant_feature_has_no_boundaries() {
        for rows in [Array2::zeros((200, 12)), Array2::from_elem((200, 6), -80.3), noise(1, 12, 0)] {
            for sync in GridKind::ALL {
                let estimates = with_input(sync, rows.clone(), |input| estimates(input, defaults)).unwrap();
                assert!(estimates.iter().all(|estimate| estimate.sections.cuts().is_empty()));
            }
        }
    }

    #[test]
    fn quadratic_methods_refuse_a_long_piece_and_name_the_way_out() {
        with_input(GridKind::Beat, noise(60_001, 2, 0), |input| {
            for id in ["sf", "scluster"] {
                let error = registry().boundaries.configure(&Choice::new(id)).unwrap().plugin.boundaries(input);
                let error = error.unwrap_err();
                assert_eq!(error.kind(), ErrorKind::OverLimit);
                assert!(error.to_string().contains("--sync bar"));
            }
        });
    }

    #[test]
    fn parameters_work_at_both_ends_of_their_ranges() {
        for end in [|parameter: &Parameter| parameter.min, |parameter: &Parameter| parameter.max] {
            let extreme = |id: &str, parameters: &[Parameter]| {
                let numbers =
                    parameters.iter().filter(|parameter| !parameter.is_file && !parameter.default.is_boolean());
                numbers.fold(Choice::new(id), |choice, parameter| match end(parameter).unwrap() {
                    whole if whole.fract() == 0.0 => choice.with(&parameter.name, whole as u64),
                    value => choice.with(&parameter.name, value),
                })
            };
            for sync in GridKind::ALL {
                with_input(sync, textures("ABA", 12), |input| estimates(input, extreme)).unwrap();
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

        #[test]
        fn any_rows_give_the_same_valid_estimates_twice(
            (beats, width, held) in (1usize..160, 1usize..30, 1usize..50),
            scale in prop::sample::select(vec![1e-30f32, 1.0, 1e30]),
            sync in prop::sample::select(GridKind::ALL.to_vec()),
        ) {
            // Held and silent rows make the ties that MIDI is full of.
            let sounds = noise(beats, width, 1).mapv(|value| value.max(0.0) * scale);
            let rows = Array2::from_shape_fn((beats, width), |(beat, column)| sounds[[beat / held, column]]);
            let run = || with_input(sync, rows.clone(), |input| estimates(input, defaults)).unwrap();
            prop_assert_eq!(run(), run());
        }
    }
}
