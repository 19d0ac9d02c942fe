if (location.hash) document.getElementById('out').textContent = decodeURIComponent(location.hash.slice(1));
