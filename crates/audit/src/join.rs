//! Where a scanner and a probe have found the same fault.

use crate::{Finding, Source};

/// A static finding that a dynamic one matches becomes a part of that.
pub fn join(all: Vec<Finding>) -> Vec<Finding> {
    let (mut of_code, mut others): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| it.source == Source::Static);
    for probed in others.iter_mut().filter(|it| it.source == Source::Dynamic) {
        let by_route = Vec::from_iter(of_code.iter().filter(|code| matches(code, probed) && code.route.is_some()));
        let by_name = Vec::from_iter(of_code.iter().filter(|code| matches(code, probed)));
        // A name such as `q` is read in many places, and confirms none of them unless it is read in one alone.
        let matched = if by_route.is_empty() && by_name.len() == 1 { by_name } else { by_route };
        probed.is_confirmed = !matched.is_empty();
        probed.severity = matched.iter().map(|it| it.severity).fold(probed.severity, Ord::max);
        probed.code = matched.iter().flat_map(|it| it.code.clone()).collect();
    }
    of_code.retain(|it| !others.iter().flat_map(|probed| &probed.code).any(|code| code.id == it.id));
    others.extend(of_code);
    others
}

/// The same class, and a route or a parameter in common. Neither may be known to differ.
fn matches(code: &Finding, probed: &Finding) -> bool {
    let same_route = code.route.as_ref().zip(probed.route.as_ref()).map(|(written, seen)| {
        let [written, seen] = [written, seen].map(|it| it.trim_end_matches('/'));
        // A router may be mounted under a prefix.
        written == seen || (seen.ends_with(written) && !written.replace("/:id", "").is_empty())
    });
    let same_parameter =
        (!code.parameters.is_empty()).then(|| probed.parameters.iter().any(|it| code.parameters.contains(it)));
    let signs = [same_route, same_parameter];
    code.cwe.is_some() && code.cwe == probed.cwe && signs.contains(&Some(true)) && !signs.contains(&Some(false))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Code;

    fn finding(source: Source, cwe: u32, route: &str, parameter: &str) -> Finding {
        let (id, given) = (format!("{cwe}{route}{parameter}"), |it: &str| (!it.is_empty()).then(|| it.to_owned()));
        let code = Vec::from_iter((source == Source::Static).then(|| Code { id: id.clone(), ..Code::default() }));
        let parameters = Vec::from_iter(given(parameter));
        Finding { id, source, cwe: Some(cwe), route: given(route), parameters, code, ..Finding::default() }
    }

    #[test]
    fn only_the_same_class_at_the_same_place_confirms() {
        let confirms = |code: &[(u32, &str, &str)]| {
            let code = code.iter().map(|(cwe, route, name)| finding(Source::Static, *cwe, route, name));
            join(code.chain([finding(Source::Dynamic, 89, "/shop/find", "q")]).collect())[0].is_confirmed
        };
        for same in [(89, "/shop/find", "q"), (89, "/find/", ""), (89, "", "q")] {
            assert!(confirms(&[same]), "{same:?}");
        }
        for other in
            [(79, "/shop/find", "q"), (89, "/other", "q"), (89, "/shop/find", "page"), (89, "", ""), (89, "/", "q")]
        {
            assert!(!confirms(&[other]), "{other:?}");
        }
        assert!(!confirms(&[(89, "", "q"), (89, "", "q")]));
    }
}
