name: The viewer shows a failure's cause, its page and its traffic
status: part
steps:
  - expect: { css: ".source [aria-current]", text: "name: Pay" }
  - expect: { role: status, name: Matches, equals: No match }
  - expect:
      script: |-
        (() => {
          const page = document.querySelector('trodden-viewer').shadowRoot.querySelector('iframe').contentDocument;
          const colour = (element) => getComputedStyle(element).color;
          const price = page.querySelector('x-price').shadowRoot.querySelector('b');
          return page.querySelector('input').value.length > 5 && page.querySelector('ul').scrollTop === 70
            && [...page.fonts].some((font) => font.status === 'loaded')
            && colour(page.querySelector(':modal')) === 'rgb(7, 0, 0)' && price.checkVisibility() && colour(price) === 'rgb(0, 0, 9)';
        })()
  - fill: { label: Target, exact: true, value: "{ role: button, name: Agree, frame: { title: Terms } }" }
  - expect: { role: status, name: Matches, equals: 1 match }
  - fill: { label: Target, exact: true, value: "{ role: button, nmae: Agree }" }
  - expect: { role: alert, text: "A target has no key `nmae`" }
  - click: { role: button, name: POST /order, in: { role: list, name: Different from the last passing run } }
  - expect: { role: option, name: Order, state: { selected: true }, in: { role: listbox, name: Steps } }
  - expect: { role: group, name: The request, contains: '"next": "Retry"' }
  - click: { role: tab, name: Request, exact: true }
  - expect: { role: group, name: The request, contains: '"id": 12345678901234567890' }
  - press: { role: listbox, name: Steps, key: End }
  - expect: { role: option, name: Pay, state: { selected: true }, in: { role: listbox, name: Steps } }
