//! Finds out whether an outcome depends on a choice that the specification leaves to a Lua VM.
//!
//! Meeting such a choice is harmless by itself: a sum over `pairs` is the same in any order. So the request runs again
//! with the choice made in other ways, and only a different outcome counts.

use std::ops::ControlFlow;
use std::sync::Arc;

use crate::base::shortfall::Shortfall;
use crate::base::unspecified::Unspecified;
use crate::data::request::Request;
use crate::operator::choices::{Choices, Site};
use crate::operator::context::Context;
use crate::run::engine::Engine;
use crate::run::trace::Execution;

impl Engine {
    /// Why the outcome of pipeline order says nothing of other engines, if a script is to blame: it is
    /// [`Shortfall::UnspecifiedLua`], unless a limit or the context's `stop` ended the work.
    ///
    /// `agree` is given the usual execution and one with another choice, and says whether they count as the same.
    /// A few other ways are tried for each choice, not all, so `None` is good evidence and no proof.
    pub fn unspecified_ground(
        &self,
        request: &Request,
        context: &Context,
        agree: &dyn Fn(&Execution, &Execution) -> bool,
    ) -> Option<Shortfall> {
        self.plan.steps.iter().find(|step| step.config.type_name == "transform_by_lua")?;
        let (usual, sites) = self.run_choosing(Choices::usual(false), request, context);
        let Some(usual) = usual else {
            // Watching a script takes instructions, so it can meet a limit that a plain run does not.
            return sites.first().map(|site| Shortfall::Limit(format!("it cannot try other ways for {}", site.ground)));
        };
        let matters = |site: &&Site| {
            (1..=site.ground.other_ways()).any(|way| {
                let (other, _) = self.run_choosing(Choices::other(site, way), request, context);
                !other.is_some_and(|other| agree(&usual, &other))
            })
        };
        let ground = sites.iter().find(matters)?.ground;

        let (_, mut sites) = self.run_choosing(Choices::usual(true), request, context);
        sites.retain(|site| site.ground == ground);
        // It may take the choices of several places together.
        let site = sites.iter().find(matters).or(sites.first());
        if context.is_stopped() {
            return Some(Shortfall::OutOfTime);
        }
        let (script, line) = site?.place.clone()?;
        let mut operators = self.plan.steps.iter().map(|step| &step.config);
        let operator = operators.find(|config| config.params.get("lua_script").as_str() == Some(&script))?.name.clone();
        Some(Shortfall::UnspecifiedLua(Unspecified { operator, line, ground }))
    }

    /// The outcome of pipeline order, unless the reference fell short of one, and the choices that were met.
    fn run_choosing(&self, choices: Choices, request: &Request, context: &Context) -> (Option<Execution>, Vec<Site>) {
        let (choices, mut first) = (Arc::new(choices), None);
        let mut context = context.clone().with_log(|_| {});
        context.choices = Some(choices.clone());
        self.search(request.clone(), &context, &[], 1, &mut |execution| {
            first = Some(execution);
            ControlFlow::Break(())
        });
        (first.filter(|execution| execution.shortfall().is_none()), Vec::from_iter(choices.met()))
    }
}
