use ndarray::Array2;
use sectio_core::{ErrorKind, Estimate, Hierarchy, Segmentation};
use sectio_evaluation::stats::Mean;

use super::canvas::Area;
use super::*;

fn interaction(across: Vec<String>, series: Vec<String>, panels: usize) -> Interaction {
    let mean = |series: usize, level: usize| {
        Some(Mean { tracks: 9, value: 0.3 + 0.03 * series as f64 + 0.02 * (level % 3) as f64, margin: Some(0.04) })
    };
    let panel = |number| Panel {
        title: format!("panel = {number}"),
        means: (0..series.len()).map(|series| (0..across.len()).map(|level| mean(series, level)).collect()).collect(),
    };
    Interaction {
        response: "hr3_f".to_owned(),
        panels: (0..panels).map(panel).collect(),
        across: ("feature".to_owned(), across),
        series: Some(("boundaries".to_owned(), series)),
        guide: guide(),
    }
}

fn guide() -> Option<Guide> {
    Some(Guide { label: "agreement of the references".to_owned(), value: 0.9 })
}

fn names(stem: &str, count: usize) -> Vec<String> {
    (0..count).map(|number| format!("{stem}{number}")).collect()
}

fn drawn(figure: &dyn Figure) -> Canvas {
    let mut canvas = Canvas::default();
    figure.draw(&mut canvas).unwrap();
    canvas
}

#[track_caller]
fn assert_no_text_overlaps(canvas: &Canvas) {
    let areas: Vec<(Area, &str)> =
        canvas.texts.iter().map(|(at, text)| (text.area(*at).grown(-0.01), &*text.content)).collect();
    for (index, (a, one)) in areas.iter().enumerate() {
        for (b, other) in &areas[..index] {
            let are_apart = a.right < b.left || b.right < a.left || a.bottom < b.top || b.bottom < a.top;
            assert!(are_apart, "`{one}` overlaps `{other}`");
        }
    }
}

#[test]
fn long_and_many_names_do_not_overlap() {
    for stem in ["m", "foote (kernel=6", "a_method_with_a_name_that_goes_on_and_on_", &"word ".repeat(99)] {
        for (across, series, panels) in [(12, 1, 1), (12, 12, 2), (3, 12, 5), (2, 2, 7)] {
            assert_no_text_overlaps(&drawn(&interaction(names(stem, across), names(stem, series), panels)));
        }
        for count in [2, 12] {
            other_figures(&names(stem, count)).iter().for_each(|figure| assert_no_text_overlaps(&drawn(&**figure)));
        }
    }
}

fn other_figures(names: &[String]) -> [Box<dyn Figure>; 5] {
    fn each<T: Clone>(names: &[String], value: T) -> Vec<(String, T)> {
        names.iter().map(|name| (name.clone(), value.clone())).collect()
    }
    let (title, axis) = (|| names[0].clone(), || (names[0].clone(), names.to_vec()));
    let sections = Segmentation::from_groups(vec![0.0, 0.1, 75.0, 100.0], &[0, 1, 0]).unwrap();
    let values: Vec<f64> = (0..40).map(|step| f64::from(step) * 0.001).collect();
    let curves = each(names, vec![Mean::of(&[0.2, 0.4]); values.len()]);
    [
        Box::new(Distributions { response: title(), methods: each(names, vec![0.1, 0.5]), guide: guide() }),
        Box::new(HeatMap {
            title: title(),
            rows: axis(),
            columns: axis(),
            values: vec![vec![Some(1234.5); names.len()]; names.len()],
        }),
        Box::new(CriticalDifference { title: title(), ranks: each(names, 1.5), differing: Vec::new() }),
        Box::new(Sweep { response: "hr3_f".to_owned(), parameter: (title(), values), curves, guide: guide() }),
        Box::new(Timeline {
            title: title(),
            references: each(names, sections.clone()),
            estimates: each(names, sections),
        }),
    ]
}

#[test]
fn two_methods_share_a_bar_exactly_if_they_do_not_differ() {
    let pairs: Vec<(usize, usize)> = (0..5).flat_map(|a| (a + 1..5).map(move |b| (a, b))).collect();
    for pattern in 0..1 << pairs.len() {
        let differing = (0..pairs.len()).filter(|bit| pattern >> bit & 1 == 1).map(|bit| pairs[bit]).collect();
        let ranks = names("m", 5).into_iter().zip([1.0, 2.0, 3.0, 4.0, 5.0]).collect();
        let figure = CriticalDifference { title: String::new(), ranks, differing };
        let cliques = figure.cliques();
        for pair @ (a, b) in &pairs {
            let is_joined = cliques.iter().any(|clique| clique.contains(a) && clique.contains(b));
            assert_ne!(is_joined, figure.differing.contains(pair), "{cliques:?}");
        }
    }
}

#[test]
fn names_stay_text_in_an_svg() {
    let figure = interaction(names("x", 2), vec!["<script>&\u{1}".to_owned()], 1);
    let svg = String::from_utf8(render::svg(&drawn(&figure)).unwrap()).unwrap();
    assert!(svg.contains("&lt;script&gt;&amp; ") && !svg.contains("<script") && !svg.contains('\u{1}'));
}

#[test]
fn an_unknown_format_and_a_huge_figure_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let kind = |levels, name| {
        save(&interaction(names("x", levels), names("y", 2), 1), folder.path().join(name)).unwrap_err().kind()
    };
    assert_eq!((kind(2, "plot.pdf"), kind(500, "plot.png")), (ErrorKind::Usage, ErrorKind::OverLimit));
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn the_matrix_is_drawn_in_seconds_and_not_in_steps() {
    let sections = Segmentation::from_groups(vec![0.0, 0.1, 75.0, 100.0], &[0, 1, 0]).unwrap();
    let hierarchy = Hierarchy::new(vec![sections.clone(); 3]).ok();
    let estimate = Estimate { hierarchy, ..sections.into() };
    let similarity = Array2::eye(2);
    let figure =
        Structure { title: "x", similarity: similarity.view(), edges: &[0.0, 75.0, 100.0], estimate: &estimate };

    let canvas = drawn(&figure);
    let at = |across: f64, up: f64| (canvas.images[0].colour_at)(across, 1.0 - up);
    assert_eq!([at(0.74, 0.1), at(0.76, 0.1), at(0.76, 0.9)], [1.0, 0.0, 1.0].map(palette::shade));
    assert_no_text_overlaps(&canvas);

    let png = render::png(&canvas).unwrap();
    let width = png::Decoder::new(&png[..]).read_info().unwrap().info().width;
    assert!(f64::from(width) > 3.0 * canvas.bounds().width());
    assert!(Structure { edges: &[0.0, 1.0], ..figure }.draw(&mut Canvas::default()).is_err());
}
