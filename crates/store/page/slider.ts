// Moves the line between the two pictures of a comparison, in a report.
addEventListener('input', ({ target }) => {
  if (target instanceof HTMLInputElement && target.type === 'range')
    target.parentElement?.style.setProperty('--split', `${target.value}%`);
});

export {};
