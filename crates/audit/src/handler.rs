//! The route and the parameters of the handler that a line of code is in, as far as its text tells.

use std::sync::LazyLock;

use regex::Regex;
use trodden_common::pattern;

/// A handler is seldom longer, and a route further up is likely another's.
const LONGEST: usize = 60;

static ROUTE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?:@\w+\.|\b(?:app|router|server|routes|fastify)\.|Route::)(?:route|get|post|put|patch|delete|all)\(\s*["'`](/[^"'`]*)"#,
    )
});
static FUNCTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:export |async )*(?:def|function|class) "));
static PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x)(?:\b(?:args|form|values|GET|POST|query_params|\w*[pP]arams)|search\))\.get\(\s*["']([^"']+)
        |(?:\b(?:args|form|values|GET|POST|query|body|params)|\$_(?:GET|POST|REQUEST))\[["']([^"']+)
        |\breq(?:uest)?\.(?:query|body|params)\.(\w+)\b[^(]
        |\blocation\.(hash)"#,
    )
});

/// `line` counts from 1.
pub fn around(path: &str, source: &str, line: usize) -> (Option<String>, Vec<String>) {
    let (mut route, mut read, mut is_past_start) = (None, Vec::new(), false);
    let before = Vec::from_iter(source.lines().take(line));
    for text in before.iter().rev().take(LONGEST) {
        if is_past_start && !text.starts_with('@') {
            break;
        }
        for found in PARAMETER.captures_iter(&format!("{text}\n")) {
            read.extend(found.iter().skip(1).flatten().map(|name| name.as_str().to_owned()));
            read.extend(found.get(4).map(|_| "#".to_owned()));
        }
        route = ROUTE.captures(text).map(|found| found[1].to_owned());
        is_past_start |= FUNCTION.is_match(text);
        if route.is_some() {
            break;
        }
    }
    let route = route.or_else(|| route_of_file(path));
    let route = route.map(|it| pattern(r"<[^>]*>|\{[^}]*\}|\[[^\]]*\]|:\w+").replace_all(&it, ":id").into_owned());
    read.extend(route.iter().filter(|it| it.contains(":id")).map(|_| ":id".to_owned()));
    (route, read)
}

/// In PHP, and in frameworks whose routes are folders.
fn route_of_file(path: &str) -> Option<String> {
    let by_folder = pattern(r"(?:^|/)(?:app|pages|routes)(/.*?)/?(?:\+page|\+server|page|route|index)\.[\w.]+$");
    let by_name = || path.ends_with(".php").then(|| format!("/{}", path.rsplit('/').next().unwrap_or(path)));
    by_folder.captures(path).map(|found| found[1].to_owned()).or_else(by_name)
}

#[cfg(test)]
mod tests {
    use super::around;

    #[test]
    fn a_line_has_its_own_handlers_route_and_parameters() {
        let flask = "@app.get('/a')\ndef a():\n  request.args['x']\n\n@app.get('/b/<int:key>')\n@guarded\ndef b(key):\n  q = request.args.get('q')\n  run(q)\n\ndef helper():\n  run(1)\n";
        assert_eq!(around("app.py", flask, 9), (Some("/b/:id".into()), vec!["q".into(), ":id".into()]));
        assert_eq!(around("app.py", flask, 12), (None, vec![]));
        let express = "router.post('/users/:name', (req, res) => {\n  db.query(a + req.body.role)\n";
        assert_eq!(around("users.js", express, 2), (Some("/users/:id".into()), vec!["role".into(), ":id".into()]));
        assert_eq!(around("www/find.php", "echo $_GET['q'];", 1), (Some("/find.php".into()), vec!["q".into()]));
        assert_eq!(around("src/app/items/[key]/route.ts", "run()", 1).0, Some("/items/:id".into()));
    }
}
