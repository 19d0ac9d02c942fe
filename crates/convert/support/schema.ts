// Checking a reply against a JSON Schema.

type Schema = boolean | { [keyword: string]: unknown };
type SchemaRule = (wanted: never, value: never, fits: (schema: Schema, value: unknown) => boolean) => boolean;

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const jsonType = (value: unknown) => (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);
const sameJson = (a: unknown, b: unknown): boolean =>
  typeof a === 'object' && typeof b === 'object' && a && b && jsonType(a) === jsonType(b)
    ? Object.keys(a).length === Object.keys(b).length &&
      Object.entries(a).every(([key, entry]) => sameJson(entry, (b as Record<string, unknown>)[key]))
    : a === b;

/** Each keyword, with the type of the values that it says something about. */
const SCHEMA_RULES: Record<string, [string, SchemaRule]> = {
  type: [
    'any',
    (types: string | string[], value: unknown) =>
      [types].flat().some((type) => type === jsonType(value) || (type === 'integer' && Number.isInteger(value))),
  ],
  enum: ['any', (values: unknown[], value: unknown) => values.some((each) => sameJson(each, value))],
  const: ['any', sameJson],
  anyOf: ['any', (all: Schema[], value: unknown, fits) => all.some((each) => fits(each, value))],
  oneOf: ['any', (all: Schema[], value: unknown, fits) => all.filter((each) => fits(each, value)).length === 1],
  not: ['any', (schema: Schema, value: unknown, fits) => !fits(schema, value)],
  required: ['object', (keys: string[], value: object) => keys.every((key) => Object.hasOwn(value, key))],
  minimum: ['number', (limit: number, value: number) => value >= limit],
  maximum: ['number', (limit: number, value: number) => value <= limit],
  exclusiveMinimum: ['number', (limit: number, value: number) => value > limit],
  exclusiveMaximum: ['number', (limit: number, value: number) => value < limit],
  minLength: ['string', (limit: number, value: string) => [...value].length >= limit],
  maxLength: ['string', (limit: number, value: string) => [...value].length <= limit],
  pattern: ['string', (pattern: string, value: string) => new RegExp(pattern).test(value)],
  minItems: ['array', (limit: number, value: unknown[]) => value.length >= limit],
  maxItems: ['array', (limit: number, value: unknown[]) => value.length <= limit],
};
const SCHEMA_REMARKS = ['$defs', '$schema', '$comment', 'title', 'description', 'format', 'default', 'examples'];

function schemaProblem(schema: Schema, value: unknown, root: Schema, at: string): string | undefined {
  if (typeof schema === 'boolean') return schema ? undefined : `${at} is not allowed`;
  const within = (inner: unknown, part: unknown, key?: string) =>
    schemaProblem(inner as Schema, part, root, key === undefined ? at : `${at}.${key}`);
  const known = isRecord(schema.properties) ? schema.properties : {};
  const members = Object.entries(isRecord(value) ? value : {});
  const problemsBy = (keyword: string, wanted: unknown): (string | undefined)[] => {
    switch (keyword) {
      case '$ref': {
        const keys = String(wanted).split('/').slice(1);
        const found = keys.reduce<unknown>((part, key) => (isRecord(part) ? part[key] : undefined), root);
        if (found === undefined || !String(wanted).startsWith('#')) throw new Error(`The schema has no ${wanted}`);
        return [within(found, value)];
      }
      case 'allOf':
        return (wanted as Schema[]).map((each) => within(each, value));
      case 'items':
        return Array.isArray(value) ? value.map((item, index) => within(wanted, item, String(index))) : [];
      case 'properties':
        return members.filter(([key]) => Object.hasOwn(known, key)).map(([key, part]) => within(known[key], part, key));
      case 'additionalProperties':
        return members.filter(([key]) => !Object.hasOwn(known, key)).map(([key, part]) => within(wanted, part, key));
    }
    const [type, holds] = SCHEMA_RULES[keyword] ?? [];
    if (!holds) throw new Error(`An exported test cannot check the keyword ${keyword}`);
    const isMet = () => holds(wanted as never, value as never, (inner, part) => !within(inner, part));
    return (type !== 'any' && type !== jsonType(value)) || isMet()
      ? []
      : [`${at} breaks ${keyword}: ${JSON.stringify(wanted)}`];
  };
  const rules = Object.entries(schema).filter(([keyword]) => !SCHEMA_REMARKS.includes(keyword));
  return rules.flatMap(([keyword, wanted]) => problemsBy(keyword, wanted)).find(Boolean);
}

/** Throws if the JSON breaks the schema, or the schema has a keyword that is not checked here. */
export function expectSchema(json: unknown, schemaAsJson: string): void {
  const schema = JSON.parse(schemaAsJson) as Schema;
  const problem = schemaProblem(schema, json, schema, 'reply');
  if (problem) throw new Error(problem);
}
