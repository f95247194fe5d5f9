// What check_site.py looks at in an open page. Each check returns the faults that it finds.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const describe = (element) => `<${element.localName}> ${element.textContent.trim().slice(0, 60)}`;
const isShown = (element) => Boolean(element?.checkVisibility({ opacityProperty: true, visibilityProperty: true }));

// Wide code or a wide table may scroll in its own box. Nothing else may pass the edge of the window.
function overflow() {
  const { scrollWidth, clientWidth } = document.documentElement;
  if (scrollWidth > clientWidth) return [`the page is ${scrollWidth} px wide at ${clientWidth}`];
  const scrolls = (box) =>
    !box.matches("article, main") &&
    (["auto", "scroll"].includes(getComputedStyle(box).overflowX) || scrolls(box.parentElement));
  return all("article *, main *")
    .filter((element) => element.getBoundingClientRect().right > clientWidth + 1 && !scrolls(element.parentElement))
    .map((element) => `${describe(element)} passes the edge at ${clientWidth}`);
}

function unlabelled() {
  const cells = all(".cell").filter((cell) => cell.querySelector(".cell_output :is(table, img)"));
  const wrongCells = cells.filter((cell) => {
    const label = cell.querySelector(".origin");
    const showsTheRecord = /recorded|\.findings\(|\.headlines\(/.test(cell.querySelector(".cell_input").textContent);
    const isToy = !showsTheRecord || /toy sample|recorder\./.test(cell.textContent);
    return !isShown(label) || !label.textContent.includes(isToy ? "toy sample" : "recorded run");
  });
  const demoFigures = document.title.includes("demo profile") ? all("figure") : [];
  const isMarked = (figure) => all("mark", figure).some((mark) => isShown(mark) && /not a result/.test(mark.textContent));
  return [...wrongCells, ...demoFigures.filter((figure) => !isMarked(figure))].map(describe);
}

function undescribed() {
  return all("img")
    .filter((image) => !image.alt.trim() || /\.png$/.test(image.alt))
    .map((image) => image.src.slice(-60));
}

// On a line of code, each Arabic string must stand to the right of the one before it.
function misordered() {
  return all("pre").filter((block) => {
    const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
    let [before, last] = ["", null];
    while (walker.nextNode()) {
      const text = walker.currentNode;
      for (const { index } of (before + text.data).matchAll(/["'][ء-ي]/g)) {
        const letter = document.createRange();
        letter.setStart(text, index + 1 - before.length);
        letter.setEnd(text, index + 2 - before.length);
        const place = letter.getBoundingClientRect();
        if (last && Math.abs(place.top - last.top) < 2 && place.left < last.left) return true;
        last = place;
      }
      before = text.data.slice(-1);
    }
    return false;
  }).map(describe);
}

function rawLatex() {
  const prose = all("article p").filter((paragraph) => /\$\$|\\(frac|sum|text)/.test(paragraph.textContent));
  return [...all("math").filter((equation) => equation.textContent.includes("\\")), ...prose].map(describe);
}

function look() {
  const addresses = all("a[href], link[href], [src]").map((element) => element.href ?? element.src);
  return {
    links: addresses.filter((address) => address.startsWith?.("file:")),
    anchors: all("[id]").map((element) => element.id),
    next: document.querySelector(".next-page")?.href,
    previous: document.querySelector(".prev-page")?.href,
    code: all(".cell_input pre").filter(isShown).map((block) => block.textContent.trim()),
    overflow: overflow(),
    unlabelled: unlabelled(),
    undescribed: undescribed(),
    misordered: misordered(),
    rawLatex: rawLatex(),
  };
}

window.checks = { look, overflow };
