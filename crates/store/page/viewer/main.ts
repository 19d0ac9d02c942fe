// The `trodden-viewer` element. All of it is in a shadow root, which a page that is morphed in place leaves alone.
import { fill, h, note } from './elements';
import { readTrace } from './files';
import { viewerLayout } from './layout';
import type { Subject } from './model';
import { Session } from './session';
import baseStyles from './styles/base.css';
import panelStyles from './styles/panels.css';
import stageStyles from './styles/stage.css';
import { reasonOf } from './wording';

const viewerSheet = new CSSStyleSheet();
viewerSheet.replaceSync(baseStyles + stageStyles + panelStyles);

class Viewer extends HTMLElement {
  static observedAttributes = ['data-subject'];
  readonly #root = this.attachShadow({ mode: 'open' });
  /** A report has a viewer for each attempt of each flow, and few of them are ever looked at. */
  readonly #sight = new IntersectionObserver((seen) => void (seen.at(-1)?.isIntersecting && this.#open()), {
    rootMargin: '200%',
  });
  #shown?: string;
  #session?: Session;

  connectedCallback(): void {
    this.#root.adoptedStyleSheets = [viewerSheet];
    // What is inside is for a browser that runs no script.
    this.replaceChildren();
    this.#sight.observe(this);
  }

  disconnectedCallback(): void {
    // Its frames have lost their documents.
    this.#shown = undefined;
    this.#session?.close();
    this.#sight.disconnect();
  }

  connectedMoveCallback(): void {
    // With this method, a morph that moves the viewer does not disconnect it.
  }

  attributeChangedCallback(): void {
    if (this.#shown !== undefined) void this.#open();
  }

  async #open(): Promise<void> {
    const given = this.dataset.subject;
    if (given === undefined || given === this.#shown) return;
    this.#shown = given;
    const subject: Subject = JSON.parse(given);
    const show = (session: Session, trouble?: string): void => {
      if (given !== this.#shown) return;
      this.#session?.close();
      this.#session = session;
      fill(this.#root, viewerLayout(session, trouble));
    };
    const file = subject.attempt.trace;
    if (!file) return show(new Session(subject));
    fill(this.#root, h('div', 'waiting', note('Reading the trace…')));
    // A trace may come from any machine. One that is not as it should be leaves the result to be shown alone.
    try {
      show(new Session(subject, await readTrace(subject.files[file])));
    } catch (error) {
      show(new Session(subject), `The trace cannot be shown: ${reasonOf(error)}.`);
    }
  }
}

customElements.define('trodden-viewer', Viewer);
