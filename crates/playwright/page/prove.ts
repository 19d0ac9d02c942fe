// What the proof asks of a page.
import { calm } from '../../browser/page/calm';
import { focusedElement } from '../../browser/page/dom';
import { around } from '../../browser/page/records/around';
import { clickNothing } from '../../browser/page/records/offers';
import { pageSnapshot } from '../../browser/page/records/snapshot';
import { answerTo } from './answer';

answerTo({
  around: (element, markers: string[]) => around(element ?? focusedElement() ?? document.documentElement, markers),
  calm: (_, quiet: number, most: number) => calm(quiet, most),
  clickNothing,
  pageSnapshot: (_, searchWords: string[]) => pageSnapshot(searchWords),
});
