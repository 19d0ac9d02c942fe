// What seems to be a cookie banner. Taking something else for one costs only a try, or a step that is optional.
import { ancestry, descendants, isVisible } from './dom';
import { shownText } from './text';

const ABOUT_COOKIES = /cookie|consent|kakor|eväste|çerez|ciasteczk|куки|쿠키|クッキー/i;
const BANNER_BUTTONS = 'button, [role=button], input[type=button], input[type=submit], a:not([href]), a[href^="#"]';
const TEXT_ENTRIES = 'textarea, input:not([type=checkbox], [type=radio], [type=hidden], [type=button], [type=submit])';
const LONGEST_BANNER = 3000;

function isLayer(element: Element): boolean {
  return element.matches('dialog, [role$=dialog]') || /fixed|sticky/.test(getComputedStyle(element).position);
}

export function isInBanner(control: Element): boolean {
  const layer = ancestry(control).find(isLayer);
  if (!layer || layer.querySelector(`${TEXT_ENTRIES}, nav, main`)) return false;
  const text = shownText(layer);
  return text.length < LONGEST_BANNER && ABOUT_COOKIES.test(`${text} ${layer.id} ${layer.ariaLabel ?? ''}`);
}

export function bannerButtons(): Element[] {
  return descendants(document, BANNER_BUTTONS).filter((each) => isInBanner(each) && isVisible(each));
}
