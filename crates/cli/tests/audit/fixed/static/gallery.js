fetch('/takings');
