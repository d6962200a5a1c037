const form = document.querySelector(".filters");
if (form) {
  const rows = [...document.querySelectorAll("tr[data-outcome]")];
  const apply = () => {
    const words = form.elements.words.value.toLowerCase().split(/\s+/);
    const outcome = form.elements.outcome.value;
    for (const row of rows) {
      const text = row.textContent.toLowerCase();
      row.hidden = (outcome && row.dataset.outcome !== outcome) || !words.every((word) => text.includes(word));
    }
    document.getElementById("shown").textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length} shown`;
  };
  form.addEventListener("input", apply);
  form.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("pageshow", apply);
  form.hidden = false;
}
