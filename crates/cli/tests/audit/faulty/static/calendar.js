document.getElementById('month').textContent = 'May';
