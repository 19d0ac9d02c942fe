document.getElementById('out').innerHTML = new URLSearchParams(location.search).get('colour');
