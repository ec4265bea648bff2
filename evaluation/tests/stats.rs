//! The statistics against statsmodels, Pingouin, SciPy, and simulation.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use sectio_core::Result;
use sectio_evaluation::stats::Design::{Independent, Repeated};
use sectio_evaluation::stats::SumOfSquares::{TypeII, TypeIII};
use sectio_evaluation::stats::{
    Anova, Best, Column, Design, Factor, Paired, SumOfSquares, Table, Term, anova, mean_over_tracks,
};

/// `tracks` × 3 methods × 2 features, with the first four tracks in a dataset of their own.
/// `score` gets the row's position and its dataset, track, method and feature.
fn grid(tracks: usize, mut score: impl FnMut(usize, [usize; 4]) -> Option<f64>) -> Table {
    let mut factors = ["dataset", "track", "method", "feature"].map(Factor::new);
    let mut column = Column::new("y");
    for row in 0..tracks * 6 {
        let levels = [usize::from(row >= 24), row / 6, row / 2 % 3, row % 2];
        factors.iter_mut().zip(levels).for_each(|(factor, level)| factor.push(&level.to_string()));
        column.push(score(row, levels));
    }
    Table::new(factors.into(), vec![column])
}

/// The scores that the outside packages were given.
fn known(row: usize, levels: [usize; 4]) -> Option<f64> {
    let [dataset, track, method, feature] = levels.map(|level| level as f64);
    let noise = ((row * row * 37 + 11 * row) % 101) as f64 / 101.0;
    Some(noise * (1.0 + method) + 0.1 * method + 0.05 * track + 0.2 * feature * dataset)
}

fn test(table: &Table, factors: &[&str], design: Design, ss_type: SumOfSquares) -> Result<Anova> {
    let factors: Vec<&Factor> = factors.iter().map(|name| table.factor(name).unwrap()).collect();
    anova(&table.rows(), &table.columns()[0], &factors, design, ss_type)
}

#[track_caller]
fn assert_terms(anova: &Anova, value: fn(&Term) -> Option<f64>, expected: &[f64]) {
    let found: Vec<f64> = anova.terms.iter().filter_map(value).collect();
    let is_close = |(found, expected): (&f64, &f64)| (found / expected - 1.0).abs() < 1e-6;
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_close), "{found:?}, not {expected:?}");
}

#[test]
fn unbalanced_rows_match_statsmodels() {
    let table = grid(12, |row, levels| known(row, levels).filter(|_| row % 7 != 0));
    let second = test(&table, &["method", "feature", "dataset"], Independent, TypeII).unwrap();
    assert_eq!((second.subjects, second.empty_rows, &*second.terms[4].term), (61, 11, "method:dataset"));
    let f = [21.62927476, 1.67236831, 2.59335139, 0.71429439, 0.55959839, 2.60430748, 0.12726462];
    assert_terms(&second, |term| term.f, &f);

    let third = test(&table, &["method", "feature", "dataset"], Independent, TypeIII).unwrap();
    let p = [2.18443578e-7, 0.50848788, 0.10485897, 0.60061289, 0.57191317, 0.11991435, 0.88079073];
    assert_terms(&third, |term| term.p, &p);
}

#[test]
fn an_empty_cell_costs_a_degree_of_freedom_or_is_refused() {
    let table = grid(12, |row, levels| known(row, levels).filter(|_| levels[2..] != [2, 1]));
    let second = test(&table, &["method", "feature"], Independent, TypeII).unwrap();
    assert_terms(&second, |term| Some(term.sum_sq), &[8.70884935, 0.31574976, 0.021247917]);
    assert_terms(&second, |term| Some(term.df), &[2.0, 1.0, 1.0]);
    for (design, ss_type) in [(Independent, TypeIII), (Repeated, TypeII)] {
        let refusal = test(&table, &["method", "feature"], design, ss_type).unwrap_err();
        assert!(refusal.to_string().contains("method = 2, feature = 1"), "{refusal}");
    }
}

#[test]
fn repeated_measures_match_pingouin() {
    let anova = test(&grid(12, known), &["method", "feature"], Repeated, TypeII).unwrap();
    assert_terms(&anova, |term| term.p_uncorrected, &[3.31338045e-7, 0.07388911, 0.67252797]);
    assert_terms(&anova, |term| term.epsilon, &[0.96846905, 1.0, 0.79241810]);
    assert_terms(&anova, |term| term.p, &[4.86395518e-7, 0.07388911, 0.62700640]);
    assert_terms(&anova, |term| Some(term.generalized_eta_sq), &[0.41321828, 0.04177414, 0.00946944]);
}

#[test]
fn a_mixed_design_that_averages_a_factor_matches_pingouin() {
    let anova = test(&grid(12, known), &["dataset", "method"], Repeated, TypeII).unwrap();
    assert_eq!((anova.subjects, &anova.between[..]), (12, &["dataset".to_owned()][..]));
    assert_terms(&anova, |term| Some(term.df_error_uncorrected), &[10.0, 20.0, 20.0]);
    assert_terms(&anova, |term| term.p, &[0.15475869, 7.99865606e-7, 0.37304023]);
    assert_terms(&anova, |term| term.partial_eta_sq, &[0.19155075, 0.76075408, 0.09362346]);
}

#[test]
fn an_incomplete_track_is_dropped_whole() {
    let with_gap = grid(13, |row, levels| known(row, levels).filter(|_| row != 75));
    let [dropped, without] =
        [with_gap, grid(12, known)].map(|table| test(&table, &["method", "feature"], Repeated, TypeII).unwrap());
    assert_eq!((dropped.subjects, dropped.incomplete_tracks), (12, 1));
    assert_eq!((dropped.terms, dropped.rows), (without.terms, without.rows));
}

#[test]
fn a_factor_that_changes_nothing_has_no_test() {
    let table = grid(12, |row, [dataset, track, method, _]| known(row / 2, [dataset, track, method, 0]));
    let anova = test(&table, &["method", "feature"], Repeated, TypeII).unwrap();
    assert_eq!(anova.terms.iter().map(|term| term.p.is_some()).collect::<Vec<_>>(), [true, false, false]);
}

#[test]
fn refusals_name_their_cause() {
    for (table, factors, design, cause) in [
        (grid(1, known), &["method"][..], Repeated, "more than one complete track"),
        (grid(4, known), &["dataset"], Repeated, "only the level `0`"),
        (grid(12, known), &["dataset", "track"], Independent, "confounded"),
        (grid(12, known), &["method", "method"], Repeated, "twice"),
        (grid(12, known), &[], Repeated, "1 to 8 factors"),
        (grid(12, |_, _| Some(0.3)), &["method"], Repeated, "does not vary"),
        (grid(12, |_, _| None), &["method"], Repeated, "no row has a value"),
        (grid(2001, known), &["track"], Independent, "the limit is 2000"),
    ] {
        let refusal = test(&table, factors, design, TypeII).unwrap_err();
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
}

#[test]
fn without_an_effect_one_test_in_twenty_rejects() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let rejects = |_: &usize| {
        let difficulty: [f64; 30] = random.r#gen();
        let table = grid(30, |_, levels| Some(difficulty[levels[1]] + random.gen_range(0.0..0.2)));
        test(&table, &["method"], Repeated, TypeII).unwrap().terms[0].p.unwrap() < 0.05
    };
    let rejections = (0..2000).filter(rejects).count();
    assert!((70..=130).contains(&rejections), "{rejections} of 2000");
}

#[test]
fn the_interval_of_a_mean_counts_tracks_and_not_rows() {
    let mean = |table: Table| mean_over_tracks(&table.rows().by_track().unwrap(), &table.columns()[0]);
    let (low, high) = mean(grid(12, known)).unwrap().interval().unwrap();
    assert!((low - 1.214001117).abs() < 1e-8 && (high - 1.673182601).abs() < 1e-8, "{low} to {high}");
    assert_eq!(mean(grid(1, known)).unwrap().margin, None);
    assert_eq!(mean(grid(3, |_, _| None)), None);
}

fn paired(table: &Table, best: Best) -> Paired {
    let [method, feature] = ["method", "feature"].map(|name| table.factor(name).unwrap());
    Paired::new(&table.rows(), &table.columns()[0], method, &[feature], best).unwrap()
}

#[test]
fn levels_that_every_track_orders_alike_give_the_textbook_values() {
    let table = grid(8, |row, [_, track, method, _]| (row != 0).then_some(((track + 1) * method) as f64));
    let paired = paired(&table, Best::Highest);
    // Seven complete tracks: χ² = n(k − 1), and one pattern of signs in 2⁷ on each side.
    assert_eq!((paired.friedman.tracks, paired.friedman.chi2, paired.friedman.kendall_w), (7, Some(14.0), Some(1.0)));
    let ranks: Vec<_> = paired.levels.iter().map(|level| (&*level.level, level.mean_rank)).collect();
    assert_eq!(ranks, [("2", 1.0), ("1", 2.0), ("0", 3.0)]);
    assert_eq!(self::paired(&table, Best::Lowest).levels[0].level, "0");

    // Showing two levels of three must not weaken the correction.
    let pairs = paired.pairwise(2, 0).pairs;
    assert_eq!((pairs.len(), pairs[0].wilcoxon.p, pairs[0].p_holm), (1, 2.0 / 128.0, 6.0 / 128.0));
}

#[test]
fn rounding_error_is_a_tie() {
    let paired = paired(&grid(9, |_, levels| Some([0.3, 0.1 + 0.2, 0.3][levels[2]])), Best::Highest);
    assert!(paired.friedman.p.is_none() && paired.levels.iter().all(|level| level.place == 1));
    assert!(paired.pairwise(3, 0).pairs.iter().all(|pair| (pair.wilcoxon.nonzero, pair.p_holm) == (0, 1.0)));
}

#[test]
fn the_bootstrap_keeps_tracks_paired_and_follows_its_seed() {
    for tracks in [40, 10_001] {
        let table = grid(tracks, |_, [_, track, method, _]| Some((track % 10 + method) as f64));
        let paired = paired(&table, Best::Highest);
        let pairwise = paired.pairwise(3, 7);
        let (low, high) = pairwise.pairs[0].interval;
        assert!((low - 1.0).abs() < 1e-9 && (high - 1.0).abs() < 1e-9, "{low} to {high}");
        // The digits 0 to 9 have a variance of 8.25.
        let ((low, high), expected) = (pairwise.intervals[0], 2.0 * 1.96 * (8.25 / tracks as f64).sqrt());
        assert!(((high - low) / expected - 1.0).abs() < 0.08, "{low} to {high}");
        assert_eq!(pairwise, paired.pairwise(3, 7));
    }
}
