name: Open Studio
params: { section: }
steps:
  - goto: /?token={{STUDIO_TOKEN}}
  - click: { role: link, name: { contains: "{{section}}" }, in: { role: navigation, name: Sections } }
