//! Trained weights: the parameter that names their file, and the record of what they were fitted on.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt::{self, Debug};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Error, Result};

/// Marks a parameter's schema, so that a manifest can resolve the path.
pub(crate) const FILE_FORMAT: &str = "file";

/// Weights that the user names by their path. They are read with the parameters, so a method still sees no file.
///
/// The resolved parameter holds their hash, so retrained weights are never served from the cache.
#[derive(Clone)]
pub struct ModelFile {
    identity: Identity,
    bytes: Arc<[u8]>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Identity {
    file: PathBuf,
    blake3: String,
}

impl ModelFile {
    /// Reads the file.
    pub fn read(file: impl Into<PathBuf>) -> Result<Self> {
        let file = file.into();
        let bytes = std::fs::read(&file).map_err(|cause| Error::io(&file, cause))?;
        Ok(Self { identity: Identity { file, blake3: blake3::hash(&bytes).to_string() }, bytes: bytes.into() })
    }

    /// Where it was read from, for messages.
    pub fn path(&self) -> &Path {
        &self.identity.file
    }

    /// The file's content.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

impl Debug for ModelFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.identity.fmt(f)
    }
}

impl Serialize for ModelFile {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.identity.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ModelFile {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected the path of a file")]
        enum Written {
            Path(PathBuf),
            Resolved(Identity),
        }
        let (Written::Path(file) | Written::Resolved(Identity { file, .. })) = Written::deserialize(deserializer)?;
        Self::read(file).map_err(serde::de::Error::custom)
    }
}

impl JsonSchema for ModelFile {
    fn schema_name() -> Cow<'static, str> {
        "ModelFile".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": FILE_FORMAT })
    }
}

/// The start of the hash of a file's content. It tells media apart, and gives nothing of them away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fingerprint(u64);

impl From<blake3::Hash> for Fingerprint {
    fn from(hash: blake3::Hash) -> Self {
        // Six bytes, which every JSON reader keeps whole.
        Self(hash.as_bytes()[..6].iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }
}

/// The media files that a model was fitted on.
pub type TrainingSet = BTreeSet<Fingerprint>;
