// An expression: each piece of text on the page that is clipped, or that overlaps another.
(() => {
  const faults = [];
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
  // The strip is meant to scroll, the menu's button to shorten its name, and the skip link to hide.
  const exempt = ".columns, .branches summary, .skip, script, noscript, option, svg";
  const pieces = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const text = walker.currentNode;
    if (!text.data.trim() || !text.parentElement.checkVisibility() || text.parentElement.closest(exempt)) continue;
    const range = document.createRange();
    range.selectNodeContents(text);
    for (const box of range.getClientRects()) {
      if (box.width > 0) pieces.push({ text, box });
    }
  }
  for (const { text, box } of pieces) {
    if (box.left < 0 || box.right > innerWidth + 1) faults.push(`off the screen: ${text.data}`);
    for (let frame = text.parentElement; frame; frame = frame.parentElement) {
      const holdsItsText = getComputedStyle(frame).overflowX !== "visible" || frame.matches("td, th, li, .card, .banner");
      const edge = frame.getBoundingClientRect();
      // Preserved spaces may hang over the end of a line.
      const slack = frame.querySelector("pre") ? 40 : 1;
      if (holdsItsText && (box.right > edge.right + slack || box.left < edge.left - 1)) faults.push(`clipped: ${text.data}`);
    }
  }
  pieces.sort((a, b) => a.box.top - b.box.top);
  pieces.forEach((one, index) => {
    for (let next = index + 1; next < pieces.length && pieces[next].box.top < one.box.bottom - 4; next++) {
      const other = pieces[next];
      const shared = Math.min(one.box.right, other.box.right) - Math.max(one.box.left, other.box.left);
      if (shared > 1 && one.text !== other.text) faults.push(`${one.text.data} overlaps ${other.text.data}`);
    }
  });
  return [...new Set(faults)];
})();
