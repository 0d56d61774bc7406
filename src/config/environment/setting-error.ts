/** A missing or invalid setting. The message names the setting and gives the fix. */
export class SettingError extends Error {}
