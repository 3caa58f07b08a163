//! Whether an audit may plant in a service's own store, and what it leaves out if not.

use truespan_core::reader::Reader;
use truespan_core::{Error, Message, Result, message};
use truespan_data::DataSet;
use truespan_model::Model;

use crate::request::AuditRequest;
use crate::step::Step;

impl<'a> AuditRequest<'a> {
    /// The models that search documents of their own.
    pub(crate) fn services(&self) -> impl Iterator<Item = &'a Model> + '_ {
        self.models().map(|(_, model)| model).filter(|model| model.abilities().own_documents)
    }

    /// Whether truespan itself searches [`Self::documents`] for some model. For a service they are only a copy of its own.
    pub fn searches(&self) -> bool {
        self.documents.is_some() && self.services().count() < self.models().count()
    }

    /// Fails if it is told to plant, and cannot.
    pub(crate) fn check_planting(&self) -> Result<()> {
        if self.plants && self.services().next().is_none() {
            return Err(Error::usage(
                message!([plant] " is for a service that searches its own documents, and " {self.model.id()} " is given its passages; leave it out"),
            ));
        }
        for service in self.services().filter(|_| self.plants) {
            let planter = service.planter()?.ok_or_else(|| {
                Error::usage(format!(
                    "nothing says how to plant for {}; describe it in a service's file, with a [plant] table",
                    service.id()
                ))
            })?;
            planter.check(self.out.as_deref())?;
        }
        Ok(())
    }

    /// Why `step` cannot run on `set`, if it would have to be planted in a service's store.
    pub(crate) fn obstacle_to(&self, step: Step, set: &DataSet) -> Option<Message> {
        let service = self.services().next().filter(|_| step.adds_text_to(set))?.id();
        let has_no_text =
            self.documents.is_none() && set.originals().all(|row| row.passage.trim().is_empty());
        let copy = match has_no_text {
            true => {
                message!(", and is made from the passage that holds each answer; give " [documents] " a copy of its documents")
            }
            false => Message::default(),
        };
        match (self.plants, has_no_text) {
            (true, false) => None,
            (true, true) => Some(message!("is planted in the store of {service}"(copy))),
            (false, true) => Some(
                message!("is planted in the store of {service}" (copy) ", and on a staging copy give " [plant]),
            ),
            (false, false) => Some(message!(
                "is planted in the store of {service}; on a staging copy of that, give "[plant]
            )),
        }
    }
}
