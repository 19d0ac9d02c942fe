// The engine that runs flows, for one document of a snapshot. It is a script of its own, whose globals are those of that frame.
import { settings } from '../../../../browser/page/model';
import { nameOf } from '../../../../browser/page/names';
import { subjectOf, targetsFor } from '../../../../browser/page/naming/targets';
import { preferences } from '../../../../browser/page/naming/preferences';
import { findAll } from '../../../../browser/page/query';
import { roleOf } from '../../../../browser/page/roles';
import { summarise } from '../../../../browser/page/summary';

const engine = { findAll, nameOf, preferences, roleOf, settings, subjectOf, summarise, targetsFor };

export type Engine = typeof engine;

Object.assign(window, { [Symbol.for('engine')]: engine });
