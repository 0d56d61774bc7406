import { createHash } from 'node:crypto';
import { LIVE_SCRIPT } from './live.ts';
import { PAGE_STYLE } from './page-style.ts';
import { THEME_STYLE } from './theme-style.ts';

// Assets are TypeScript modules, so that building the package needs no step besides `tsc`.

const ICON_SVG = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">
<rect width="32" height="32" rx="8" fill="#17714a"/>
<path d="M12 25V7l12 4.5L12 16" fill="#fff" stroke="#fff" stroke-width="2" stroke-linecap="round" stroke-linejoin="round"/>
</svg>`;

/** `path` contains a hash of `text`, so browsers can cache the asset indefinitely. */
function createAsset(name: string, type: string, text: string): { path: string; type: string; text: string } {
  const hash = createHash('sha256').update(text).digest('hex').slice(0, 10);
  return { path: `/assets/${hash}/${name}`, type, text };
}

export const ASSETS = {
  icon: createAsset('icon.svg', 'image/svg+xml', ICON_SVG),
  style: createAsset('style.css', 'text/css; charset=utf-8', THEME_STYLE + PAGE_STYLE),
  live: createAsset('live.js', 'text/javascript; charset=utf-8', LIVE_SCRIPT),
};
