//! The plugins that are on offer.

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::{Serialize, Serializer};

use crate::model::{ShippedModel, TrainedOn, check_has_model, model_parameter, resolve_model};
use crate::parameters::{instantiate, overridden, values_of};
use crate::training::OptionsOf;
use crate::{
    About, BeatTracker, BoundaryMethod, Choice, Feature, Fingerprint, GroupingMethod, Metric, Parameter, Parameters,
    Plugin, Result, Trainable, Trainer, unknown_name,
};

/// Every plugin that a manifest may name. Built-in and outside plugins are added the same way.
#[derive(Clone)]
#[non_exhaustive]
pub struct Registry {
    /// The beat trackers.
    pub trackers: Catalogue<dyn BeatTracker>,
    /// The features.
    pub features: Catalogue<dyn Feature>,
    /// The boundary methods.
    pub boundaries: Catalogue<dyn BoundaryMethod>,
    /// The grouping methods.
    pub groupings: Catalogue<dyn GroupingMethod>,
    /// The metrics, in the order of their columns.
    pub metrics: Catalogue<dyn Metric>,
    /// The methods that can be trained. Their parameters here are the options of the training.
    pub trainers: Catalogue<dyn Trainer>,
}

impl Registry {
    /// A registry without any plugin.
    pub fn empty() -> Self {
        Self {
            trackers: Catalogue::new("beat tracker"),
            features: Catalogue::new("feature"),
            boundaries: Catalogue::new("boundary method"),
            groupings: Catalogue::new("grouping method"),
            metrics: Catalogue::new("metric"),
            trainers: Catalogue::new("method"),
        }
    }

    /// Adds a beat tracker, in place of any with its id.
    pub fn add_tracker<P: Plugin + BeatTracker>(&mut self) -> &mut Self {
        self.trackers.add::<P>(|plugin| Arc::new(plugin));
        self
    }

    /// Adds a feature, in place of any with its id.
    pub fn add_feature<P: Plugin + Feature>(&mut self) -> &mut Self {
        self.features.add::<P>(|plugin| Arc::new(plugin));
        self
    }

    /// Adds a boundary method, in place of any with its id.
    pub fn add_boundaries<P: Plugin + BoundaryMethod>(&mut self) -> &mut Self {
        self.boundaries.add::<P>(|plugin| Arc::new(plugin));
        self
    }

    /// Adds a grouping method, in place of any with its id.
    pub fn add_grouping<P: Plugin + GroupingMethod>(&mut self) -> &mut Self {
        self.groupings.add::<P>(|plugin| Arc::new(plugin));
        self
    }

    /// Adds a metric, in place of any with its id.
    pub fn add_metric<P: Plugin + Metric>(&mut self) -> &mut Self {
        self.metrics.add::<P>(|plugin| Arc::new(plugin));
        self
    }

    /// Lets `sectio train` fit a method, in place of any with its id. Add it as a boundary or grouping method too.
    pub fn add_trainable<M: Trainable>(&mut self) -> &mut Self {
        self.trainers.add::<OptionsOf<M>>(|options| Arc::new(options));
        self
    }

    /// What each plugin of any kind says about itself.
    pub fn abouts(&self) -> impl Iterator<Item = &About> {
        let methods = self.boundaries.abouts().chain(self.groupings.abouts());
        self.trackers.abouts().chain(self.features.abouts()).chain(methods).chain(self.metrics.abouts())
    }
}

/// The plugins of one kind.
pub struct Catalogue<T: ?Sized> {
    kind: &'static str,
    entries: Vec<Arc<Entry<T>>>,
}

impl<T: ?Sized> Clone for Catalogue<T> {
    fn clone(&self) -> Self {
        Self { kind: self.kind, entries: self.entries.clone() }
    }
}

impl<T: ?Sized + 'static> Catalogue<T> {
    fn new(kind: &'static str) -> Self {
        Self { kind, entries: Vec::new() }
    }

    fn add<P: Plugin>(&mut self, share: fn(P) -> Arc<T>) {
        let build = move |given: &Parameters| instantiate::<P>(given).map(|plugin| (values_of(&plugin), share(plugin)));
        self.insert(Entry {
            about: P::about(),
            declare: Parameter::all_of::<P>,
            declared: OnceLock::new(),
            build: Box::new(build),
            shipped_model: P::shipped_model().map(ShippedModel::new),
        });
    }

    /// Adds a plugin that is no Rust type, in place of any with its id. `make` is given a value for every parameter.
    pub fn add_declared(
        &mut self,
        about: About,
        defaults: Parameters,
        make: impl Fn(&Parameters) -> Arc<T> + Send + Sync + 'static,
    ) {
        let declared = OnceLock::from(defaults.iter().map(Parameter::undescribed).collect::<Vec<_>>());
        let build = move |given: &Parameters| {
            let values = overridden(&defaults, given)?;
            let plugin = make(&values);
            Ok((values, plugin))
        };
        self.insert(Entry { about, declare: Vec::new, declared, build: Box::new(build), shipped_model: None });
    }

    /// As [`add_declared`](Self::add_declared), for a trainable method. It gets a further parameter `model`.
    ///
    /// The user sets that to the path of a file. `make` is given what the file's card says was learned.
    pub fn add_declared_with_model(
        &mut self,
        about: About,
        defaults: Parameters,
        make: impl Fn(&Parameters) -> Arc<T> + Send + Sync + 'static,
    ) {
        let declared: Vec<_> = defaults.iter().map(Parameter::undescribed).chain([model_parameter()]).collect();
        let id = about.id.clone();
        let build = move |given: &Parameters| {
            let mut values = overridden(&defaults, given)?;
            let with_learned = resolve_model(&id, given, &mut values)?;
            Ok((values, make(&with_learned)))
        };
        self.insert(Entry {
            about,
            declare: Vec::new,
            declared: declared.into(),
            build: Box::new(build),
            shipped_model: None,
        });
    }

    fn insert(&mut self, entry: Entry<T>) {
        self.entries.retain(|other| other.about.id != entry.about.id);
        self.entries.push(Arc::new(entry));
    }

    /// What its plugins are called, such as `boundary method`.
    pub fn kind(&self) -> &'static str {
        self.kind
    }

    /// The plugins, in the order in which they were added.
    pub fn iter(&self) -> impl Iterator<Item = &Entry<T>> {
        self.entries.iter().map(Arc::as_ref)
    }

    /// What each of them says about itself.
    pub fn abouts(&self) -> impl Iterator<Item = &About> {
        self.iter().map(Entry::about)
    }

    /// The plugin with an id, or an error that suggests the nearest.
    pub fn get(&self, id: &str) -> Result<&Entry<T>> {
        let found = self.iter().find(|entry| entry.about.id == id);
        found.ok_or_else(|| unknown_name(self.kind, id, self.abouts().map(|about| about.id.as_str())))
    }

    /// Checks a choice and makes the plugin that it describes.
    pub fn configure(&self, choice: &Choice) -> Result<Configured<T>> {
        self.get(&choice.id)?.configure(&choice.parameters).map_err(|error| error.context(&choice.id))
    }
}

type Build<T> = dyn Fn(&Parameters) -> Result<(Parameters, Arc<T>)> + Send + Sync;

/// One plugin before its parameters are chosen.
pub struct Entry<T: ?Sized> {
    about: About,
    declare: fn() -> Vec<Parameter>,
    declared: OnceLock<Vec<Parameter>>,
    build: Box<Build<T>>,
    shipped_model: Option<Arc<ShippedModel>>,
}

impl<T: ?Sized> Entry<T> {
    /// The plugin's id and summary, and the input that it needs.
    pub fn about(&self) -> &About {
        &self.about
    }

    /// Its parameters.
    pub fn parameters(&self) -> &[Parameter] {
        self.declared.get_or_init(self.declare)
    }

    /// Checks values for some of its parameters, and makes the plugin that has them.
    pub fn configure(&self, given: &Parameters) -> Result<Configured<T>> {
        let configured = self.configure_untrained(given)?;
        if self.shipped_model.is_none() {
            check_has_model(self, &configured.choice.parameters)?;
        }
        Ok(configured)
    }

    /// As [`configure`](Self::configure), for a method whose model is still to be fitted. It need not be able to run.
    pub fn configure_untrained(&self, given: &Parameters) -> Result<Configured<T>> {
        for (name, value) in given {
            let checked = self.parameter(name).and_then(|parameter| parameter.check_range(value));
            checked.map_err(|error| error.about_parameter(name))?;
        }
        let (parameters, plugin) = (self.build)(given)?;
        let trained_on = Arc::new(TrainedOn::of(&parameters, self.shipped_model.as_ref())?);
        Ok(Configured {
            about: self.about.clone(),
            choice: Choice { id: self.about.id.clone(), parameters },
            plugin,
            trained_on,
        })
    }

    /// One parameter, or an error that suggests the nearest.
    pub fn parameter(&self, name: &str) -> Result<&Parameter> {
        let all = self.parameters();
        let found = all.iter().find(|parameter| parameter.name == name);
        found.ok_or_else(|| unknown_name("parameter", name, all.iter().map(|parameter| parameter.name.as_str())))
    }
}

/// A plugin whose parameters have been checked.
pub struct Configured<T: ?Sized> {
    /// The plugin's id and summary, and the input that it needs.
    pub about: About,
    /// Its id with the value of every parameter.
    pub choice: Choice,
    /// The plugin, ready to run.
    pub plugin: Arc<T>,
    trained_on: Arc<TrainedOn>,
}

impl<T: ?Sized> Configured<T> {
    /// Whether the card of one of its models lists a media file as training data.
    pub fn was_trained_on(&self, file: Fingerprint) -> bool {
        self.trained_on.contains(file)
    }

    /// The id of the tracker whose beats its model was trained on, if it has a model with a card.
    pub fn beat_tracker(&self) -> Option<&str> {
        self.trained_on.beat_tracker()
    }
}

impl<T: ?Sized> Clone for Configured<T> {
    fn clone(&self) -> Self {
        Self {
            about: self.about.clone(),
            choice: self.choice.clone(),
            plugin: Arc::clone(&self.plugin),
            trained_on: Arc::clone(&self.trained_on),
        }
    }
}

impl<T: ?Sized> fmt::Debug for Configured<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.choice.fmt(f)
    }
}

/// A plugin is serialised as all that decides its results, so a cache key that holds it is complete.
impl<T: ?Sized> Serialize for Configured<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.choice, self.about.version, &self.about.code).serialize(serializer)
    }
}

#[cfg(test)]
mod tests {
    use schemars::JsonSchema;
    use serde::Deserialize;

    use super::*;
    use crate::{Boundaries, Input};

    #[derive(Serialize, Deserialize, JsonSchema)]
    struct Every {
        /// Spacing, in beats.
        #[schemars(range(min = 1, max = 64))]
        spacing: usize,
        /// A weight.
        #[schemars(range(min = 0.0, max = 1.0))]
        weight: Option<f32>,
    }

    impl Default for Every {
        fn default() -> Self {
            Self { spacing: 16, weight: None }
        }
    }

    impl Plugin for Every {
        fn about() -> About {
            About::new("every", "A cut every few beats")
        }
    }

    impl BoundaryMethod for Every {
        fn boundaries(&self, input: &Input) -> Result<Boundaries> {
            Ok(input.grid().cuts_at((0..input.grid().steps()).step_by(self.spacing)).into())
        }
    }

    fn configure(choice: &Choice) -> Result<Choice> {
        Registry::empty().add_boundaries::<Every>().boundaries.configure(choice).map(|made| made.choice)
    }

    #[test]
    fn defaults_fill_what_is_left_out() {
        let resolved = configure(&Choice::new("every").with("weight", 0.1)).unwrap();
        assert_eq!(resolved, Choice::new("every").with("spacing", 16).with("weight", 0.1));
    }

    #[test]
    fn mistakes_name_the_parameter_and_the_way_out() {
        let every = || Choice::new("every");
        for (choice, expected) in [
            (Choice::new("evry"), "did you mean `every`?"),
            (every().with("spaceing", 8), "did you mean `spacing`?"),
            (every().with("spacing", 0), "`spacing` is 0, but must be 1 to 64"),
            (every().with("weight", 1.5), "`weight` is 1.5, but must be 0 to 1"),
            (every().with("spacing", "wide"), "`spacing` cannot be \"wide\""),
        ] {
            let error = configure(&choice).unwrap_err();
            assert!(error.message().contains(expected), "{error}");
            assert_eq!(error.parameter(), choice.parameters.keys().next().map(String::as_str));
        }
    }
}
