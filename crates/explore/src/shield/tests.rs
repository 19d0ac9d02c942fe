//! Shield's decisions, on pages that were recorded in a browser.
