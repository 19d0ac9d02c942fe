document.getElementById('out').textContent = 'May';
