//! A form's field hides the form's property of the same name: with `<input name=matches>`, `form.matches` is that
//! field. No field can be named by a symbol, so each use of such a property is made to go through one.

use oxc::allocator::Allocator;
use oxc::ast::AstKind;
use oxc::parser::Parser;
use oxc::semantic::SemanticBuilder;
use oxc::span::SourceType;

/// What scripts ask of any element that they come across. None may be one that a kind of element overrides.
const PROPERTIES: &str = "assignedSlot checkVisibility childNodes classList className closest contains firstChild \
    getAttribute getBoundingClientRect getRootNode hasAttribute innerText isConnected isContentEditable localName \
    matches nextSibling nodeName nodeType outerHTML parentElement parentNode previousSibling querySelector \
    querySelectorAll shadowRoot tagName";

/// Elements get the browser's own property under the symbol. Any other object looks the name up as usual. There are two
/// roots of objects where the script runs with another window's globals. Firefox lets no field hide anything from an
/// isolated world, and would not find the symbols there.
const ALIAS: &str = "const $make = (tag) => document.createElementNS('http://www.w3.org/1999/xhtml', tag);
const $probe = $make('form');
$probe.append(Object.assign($make('input'), { name: 'matches' }));
function $alias(name) {
  if (typeof $probe.matches === 'function') return name;
  const key = Symbol.for(name);
  let owner = HTMLFormElement.prototype;
  while (!Object.hasOwn(owner, name)) owner = Object.getPrototypeOf(owner);
  const asUsual = { configurable: true, get() { return this[name]; }, set(value) { this[name] = value; } };
  for (const root of [Object.prototype, Object.getPrototypeOf({})]) Object.defineProperty(root, key, asUsual);
  Object.defineProperty(owner, key, Object.getOwnPropertyDescriptor(owner, name));
  return key;
}
";

pub fn see_through_fields(source: &str) -> String {
    let allocator = Allocator::default();
    let program = Parser::new(&allocator, source, SourceType::mjs()).parse().program;
    let semantic = SemanticBuilder::new().with_build_nodes(true).build(&program).semantic;
    let mut uses = Vec::new();
    for node in semantic.nodes().iter() {
        if let AstKind::StaticMemberExpression(member) = node.kind()
            && PROPERTIES.split(' ').any(|name| member.property.name == name)
        {
            uses.push((member.property.span.start as usize, member.property.name.as_str(), member.optional));
        }
    }
    uses.sort_unstable();
    let mut script = source.to_owned();
    for &(at, name, is_optional) in uses.iter().rev() {
        // `a?.b` keeps its dot.
        script.replace_range(at - usize::from(!is_optional)..at + name.len(), &format!("[${name}]"));
    }
    let used = PROPERTIES.split(' ').filter(|name| uses.iter().any(|(_, each, _)| each == name));
    used.fold(ALIAS.to_owned(), |head, name| format!("{head}const ${name} = $alias('{name}');\n")) + &script
}
