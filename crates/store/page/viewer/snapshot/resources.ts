// A trace's sheets, pictures and fonts, in the forms that a snapshot's frame can use.
import { bytesOf } from '../files';
import type { Resource } from '../model';
import { rewriteCss, withinConditions, type CssImport } from './styles';

/** Sheets that import each other can do so without end. */
const MOST_IMPORTS = 200;

export class Resources {
  readonly #all: Map<string, Resource>;
  readonly #keep: (blob: Blob) => string;
  readonly #addresses = new Map<string, string>();
  readonly #sheets = new Map<string, { text: string; imports: CssImport[] }>();
  readonly #drawings = new Map<string, Document>();

  constructor(all: Record<string, Resource>, keep: (blob: Blob) => string) {
    this.#all = new Map(Object.entries(all));
    this.#keep = keep;
  }

  /** Of the picture or the font with that key. */
  address(key: string | undefined): string | undefined {
    const resource = key === undefined ? undefined : this.#all.get(key);
    if (key === undefined || !resource) return undefined;
    const address = this.#addresses.get(key) ?? this.#publish(resource);
    this.#addresses.set(key, address);
    return address;
  }

  /** What stands in for an address as a page wrote it. */
  find(written: string, base: string): string | undefined {
    const url = URL.parse(written, base);
    if (url?.protocol === 'data:') return url.href.replace(/[\s"\\]/g, encodeURIComponent);
    const address = this.address(keyOf(written, base));
    return address && address + (address.startsWith('data:') ? (url?.hash.replaceAll('\\', '') ?? '') : '');
  }

  /** The texts of a sheet, after those that it imports. */
  sheet(key: string | undefined, pageBase: string, media = ''): string[] {
    let left = MOST_IMPORTS;
    const collect = (own: string | undefined, around: string[]): string[] => {
      if (own === undefined || around.includes(own) || left-- < 0) return [];
      const base = own.startsWith('inline:') ? pageBase : own;
      const { text, imports } = this.#rewritten(own, base);
      const imported = imports.flatMap(({ address, conditions, layers }) => [
        layers,
        ...collect(keyOf(address, base), [...around, own]).map((inner) => withinConditions(inner, conditions)),
      ]);
      return [...imported, text].filter(Boolean);
    };
    return collect(key, []).map((text) => withinConditions(text, media));
  }

  /** Of a `style` attribute. */
  declarations(text: string, base: string): string {
    return text.includes('(') ? rewriteCss(text, (written) => this.find(written, base)).text : text;
  }

  /** An SVG file, parsed into a document that is never shown. */
  drawing(written: string, base: string): Document | undefined {
    const key = keyOf(written, base) ?? '';
    const resource = this.#all.get(key);
    if (resource && !this.#drawings.has(key))
      this.#drawings.set(key, new DOMParser().parseFromString(textIn(resource), 'image/svg+xml'));
    return this.#drawings.get(key);
  }

  #rewritten(key: string, base: string): { text: string; imports: CssImport[] } {
    const [resource, name] = [this.#all.get(key), `${key} ${base}`];
    const sheet = this.#sheets.get(name) ?? rewriteCss(resource ? textIn(resource) : '', (it) => this.find(it, base));
    this.#sheets.set(name, sheet);
    return sheet;
  }

  /** A blob has the viewer's origin, so none is given a type that could be a page. The browser tells pictures and fonts by their bytes. */
  #publish(resource: Resource): string {
    if (resource.media_type.includes('svg'))
      return `data:image/svg+xml,${encodeURIComponent(textIn(resource).toWellFormed())}`;
    return this.#keep(
      new Blob([resource.text ?? bytesOf(resource.base64 ?? '')], { type: 'application/octet-stream' }),
    );
  }
}

function keyOf(written: string, base: string): string | undefined {
  return URL.parse(written, base)?.href.split('#')[0];
}

function textIn({ text, base64 = '' }: Resource): string {
  return text ?? new TextDecoder().decode(bytesOf(base64));
}
