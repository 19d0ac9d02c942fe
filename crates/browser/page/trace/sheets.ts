// The text of a style sheet that has no address.

/**
 * What is written is preferred, since the browser cannot write a shorthand with `var()` back once a part of it is
 * overridden. It does not serve if a script has added or removed rules.
 */
export function sheetText(sheet: CSSStyleSheet, written = ''): string {
  const rules = [...sheet.cssRules];
  const asWritten = new CSSStyleSheet();
  asWritten.replaceSync(written.replace(/@import[^;]*;/g, ''));
  const imports = rules.filter((rule) => rule instanceof CSSImportRule).length;
  const isAsWritten = written.trim() !== '' && asWritten.cssRules.length + imports === rules.length;
  return isAsWritten ? written : rules.map((rule) => rule.cssText).join('\n');
}
