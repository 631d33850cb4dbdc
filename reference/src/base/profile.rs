//! The table of profiles. A change of behaviour between releases is a switch here, and a new release is a row.

/// One set of answers to the questions on which Pineapple's releases differ on purpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// As the command line and cases spell it.
    pub name: &'static str,
    /// An input without a default may be nil, unless `strict_item` or `strict_common` lists it (INPUT-1).
    pub nullable_inputs: bool,
    /// A Merge may call `AddItem` (WRITE-20, WRITE-21).
    pub merge_may_add_items: bool,
    /// A Recall may call `SetCommon` (WRITE-18, WRITE-19).
    pub recall_may_set_common: bool,
}

#[rustfmt::skip]
impl Profile {
    /// The design document, and engines 0.7 and 0.8.
    pub const STRICT: Self =
        Self { name: "strict",   nullable_inputs: false, merge_may_add_items: true,  recall_may_set_common: false };
    /// Engines since 0.9.
    pub const NULLABLE: Self =
        Self { name: "nullable", nullable_inputs: true,  merge_may_add_items: false, recall_may_set_common: true };

    /// Every profile, oldest first.
    pub const ALL: &[Self] = &[Self::STRICT, Self::NULLABLE];
}

/// One of the questions that a profile answers. Each is the field of [`Profile`] that has its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Switch {
    NullableInputs,
    MergeMayAddItems,
    RecallMaySetCommon,
}

impl Switch {
    /// Every switch.
    pub const ALL: &[Self] = &[Self::NullableInputs, Self::MergeMayAddItems, Self::RecallMaySetCommon];
}

impl Profile {
    /// Whether the switch is on.
    pub fn has(mut self, switch: Switch) -> bool {
        *self.field(switch)
    }

    /// The same profile with one switch the other way.
    #[must_use]
    pub fn flipped(mut self, switch: Switch) -> Self {
        *self.field(switch) = !self.has(switch);
        self
    }

    fn field(&mut self, switch: Switch) -> &mut bool {
        match switch {
            Switch::NullableInputs => &mut self.nullable_inputs,
            Switch::MergeMayAddItems => &mut self.merge_may_add_items,
            Switch::RecallMaySetCommon => &mut self.recall_may_set_common,
        }
    }
}

impl Default for Profile {
    fn default() -> Self {
        Self::STRICT
    }
}

impl std::fmt::Display for Profile {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

impl std::str::FromStr for Profile {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|profile| profile.name == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|profile| profile.name).collect();
            format!("unknown profile {name:?}, expected {}", names.join(" or "))
        })
    }
}

impl serde::Serialize for Profile {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

impl<'de> serde::Deserialize<'de> for Profile {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
