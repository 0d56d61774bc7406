import { stripControlCharacters } from '../../src/text/characters.ts';

test('stripControlCharacters strips escape sequences and control characters', () => {
  expect(stripControlCharacters('\x1b[31mred\x1b[0m\x1b]0;a title\x07\b\u202e\tok\r\n')).toBe('red\tok\n');
});
