fetch('/pictures');
