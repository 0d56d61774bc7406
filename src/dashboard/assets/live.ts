/** Polls the page and patches changed nodes, preserving open `<details>`, focus, form input and scroll position. */
export const LIVE_SCRIPT = `
const POLL_INTERVAL_MS = 2000;
const main = document.querySelector('main');
const button = document.querySelector('#live');
let isPaused = false;

function setStatus(state) {
  button.textContent = state;
  button.dataset.state = state;
}

function patchNode(currentNode, nextNode) {
  if (currentNode.isEqualNode(nextNode) || currentNode.nodeName === 'FORM') return;
  if (currentNode.nodeType !== Node.ELEMENT_NODE) return void (currentNode.data = nextNode.data);
  for (const name of new Set([...currentNode.getAttributeNames(), ...nextNode.getAttributeNames()])) {
    if (name === 'open') continue;
    if (nextNode.hasAttribute(name)) currentNode.setAttribute(name, nextNode.getAttribute(name));
    else currentNode.removeAttribute(name);
  }
  const unmatchedNodes = [...currentNode.childNodes];
  const children = [...nextNode.childNodes].map((child) => {
    const matchIndex = unmatchedNodes.findIndex(({ nodeName, id }) => nodeName === child.nodeName && id === child.id);
    if (matchIndex < 0) return child;
    const [matchedNode] = unmatchedNodes.splice(matchIndex, 1);
    patchNode(matchedNode, child);
    return matchedNode;
  });
  for (const child of unmatchedNodes) child.remove();
  // Moving an element would drop its focus, so the adjacent text nodes are moved instead.
  let cursor = currentNode.firstChild;
  for (const child of children) {
    if (cursor instanceof Text && child === cursor.nextElementSibling) cursor = child;
    if (child === cursor) cursor = cursor.nextSibling;
    else currentNode.insertBefore(child, cursor);
  }
}

async function refreshPage() {
  const response = await fetch(location.origin + location.pathname + location.search);
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), 'text/html');
  if (!isPaused) patchNode(main, page.querySelector('main'));
}

button.addEventListener('click', () => {
  isPaused = !isPaused;
  setStatus(isPaused ? 'Paused' : 'Live');
});

setStatus('Live');
button.hidden = false;
while (main.hasAttribute('data-live')) {
  await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
  if (isPaused || document.hidden) continue;
  const state = await refreshPage().then(() => 'Live', () => 'Offline');
  if (!isPaused) setStatus(state);
}
button.hidden = true;
`;
