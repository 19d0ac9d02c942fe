// What healing asks of a page.
import { nameCandidate, survey, surveyAround } from '../../browser/page/heal/survey';
import { pageTexts } from '../../browser/page/heal/texts';
import { settings, type Target } from '../../browser/page/model';
import { findAll } from '../../browser/page/query';
import { answerTo } from './answer';

answerTo({
  count: (_, target: Target) => findAll(target).length,
  isMatch: (element, target: Target) => findAll(target)[0] === element,
  nameCandidate: (_, ...args: Parameters<typeof nameCandidate>) => nameCandidate(...args),
  pageTexts,
  survey: (_, ...args: Parameters<typeof survey>) => survey(...args),
  surveyAround: (element) => element && surveyAround(element),
  useTestIds: (_, attribute: string) => (settings.testIdAttribute = attribute),
});
