// What Studio uses of vendor/idiomorph.
declare const Idiomorph: {
  morph(
    old: Element,
    fresh: Element,
    options: {
      callbacks: {
        beforeNodeMorphed(old: Node, fresh: Node): boolean;
        beforeAttributeUpdated(name: string, element: Element): boolean;
      };
    },
  ): void;
};
