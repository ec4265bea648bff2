use sectio_datasets::{Dataset, demo, read_annotations};

#[test]
fn the_demo_set_is_a_dataset_and_always_the_same() {
    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let [first, second] = folders.each_ref().map(|folder| {
        demo::write(folder).unwrap();
        Dataset::open(folder).unwrap()
    });
    assert_eq!(first.tracks().len(), 12);
    for (track, again) in first.tracks().iter().zip(second.tracks()) {
        let [files, files_again] = [track, again].map(|track| {
            [track.audio(), track.midi(), track.reference()].map(|path| std::fs::read(path.unwrap().unwrap()).unwrap())
        });
        assert!(files == files_again, "{}", track.name);

        let seconds = f64::from(hound::WavReader::new(&files[0][..]).unwrap().duration()) / 22_050.0;
        assert!((60.0..=100.0).contains(&seconds), "{} lasts {seconds} s", track.name);
        let read = read_annotations(track.reference().unwrap().unwrap()).unwrap();
        let [parts, phrases, sections] = &read.value.annotators[..] else { panic!("{read:?}") };
        let [parts, sections, phrases] = [parts, sections, phrases].map(|annotator| &annotator.levels[0].segments);
        assert!(read.repairs.is_empty() && (sections.end() - seconds).abs() < 1e-3);
        for (coarse, fine) in [(parts, sections), (sections, phrases)] {
            assert!(
                coarse.cuts().len() < fine.cuts().len() && coarse.cuts().iter().all(|cut| fine.cuts().contains(cut))
            );
        }
    }
}
