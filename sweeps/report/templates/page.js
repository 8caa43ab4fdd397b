// Every element with data-curves is shown while one of its curves passes the filter.
const tags = JSON.parse(document.getElementById("tags").textContent);
const form = document.getElementById("filter");
const selects = [...form.querySelectorAll("select")];
const lists = [...document.querySelectorAll("[data-page]")];
const limits = new Map();

function update() {
  const chosen = selects.filter((select) => select.selectedIndex > 0);
  const passes = tags.map((tag) => chosen.every((s) => tag[s.dataset.tag] === s.value));
  for (const element of document.querySelectorAll("[data-curves]")) {
    const numbers = element.dataset.curves.trim().split(" ");
    element.classList.toggle("filtered", !numbers.some((number) => passes[number]));
  }
  for (const sheet of document.querySelectorAll(".sheet")) {
    sheet.hidden = !sheet.querySelector("[data-curves]:not(.filtered)");
  }
  for (const list of lists) {
    const limit = limits.get(list) ?? Number(list.dataset.page);
    const items = [...list.querySelectorAll(":scope > :not(.filtered)")];
    items.forEach((item, i) => item.classList.toggle("later", i >= limit));
    list.nextElementSibling.hidden = items.length <= limit;
    list.nextElementSibling.textContent = `Show the other ${items.length - limit}`;
  }
  form.querySelector("output").value = `${passes.filter(Boolean).length} of ${tags.length} curves`;
}

for (const list of lists) {
  list.nextElementSibling.addEventListener("click", () => {
    limits.set(list, Infinity);
    update();
  });
}
for (const section of document.querySelectorAll("section")) {
  const link = document.createElement("a");
  link.href = `#${section.id}`;
  link.textContent = section.querySelector("h2").textContent;
  form.querySelector("nav").append(link);
}
form.addEventListener("change", () => {
  limits.clear();
  update();
});
form.hidden = false;
update();
