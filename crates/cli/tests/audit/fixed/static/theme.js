document.getElementById('out').textContent = new URLSearchParams(location.search).get('colour');
