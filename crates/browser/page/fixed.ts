// Applies a flow's `clock` and `seed` to a new document.
import { fixInPage, type Fixed } from './fixing';

/** Rust wraps the script in a function that is given this. */
declare const fixed: Fixed;

fixInPage(fixed);
