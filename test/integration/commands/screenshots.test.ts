import { startApp } from '../../support/app.ts';
import { createPlannerReply } from '../../support/cart.ts';

const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);
const JPEG = Buffer.from('ffd8ffe000104a46494600010100000100010000ffd9', 'hex');

test("sends a private repository's images to the agents, detects a JPEG served as PNG, and reports unreadable images", async () => {
  const app = await startApp();
  const { repo, github } = app;
  const oversizedImage = Buffer.from(PNG);
  oversizedImage.writeUInt32BE(9_000, 20);
  const unreadableUrls = [
    repo.addAttachment(oversizedImage),
    repo.addAttachment(Buffer.from('<svg></svg>')),
    repo.addAttachment(Buffer.concat([PNG, Buffer.alloc(4_000_000)])),
    `${github.url}/user-attachments/assets/deleted`,
  ];
  const body = [
    `Wrong: ![total](${repo.addAttachment(PNG)})`,
    `<img width="300" src="${repo.addAttachment(JPEG, 'image/png')}">`,
    `<!-- ![hidden](${repo.addAttachment(PNG)}) -->`,
    ...unreadableUrls.map((url) => `![](${url})`),
  ].join('\n\n');

  await repo.getUser('reporter').openIssue({ title: 'The total is wrong', body });
  await repo.getUser('stranger').postComment(1, `![theirs](${repo.addAttachment(PNG)})`);
  await app.postComment(1, '/build');

  for (const role of ['planner', 'builder', 'reviewer']) {
    const { content } = app.model.requests.find((request) => request.role === role)!.body!.messages[0];
    expect([...content].filter(({ type }) => type === 'image').map(({ source }) => source)).toMatchObject([
      { media_type: 'image/png', data: PNG.toString('base64') },
      { media_type: 'image/jpeg', data: JPEG.toString('base64') },
    ]);
  }
  expect(app.listStatusComments(1)[0]).toMatch(/^\*\*Approved\*\*[^]*pixels long[^]*not a PNG[^]*larger than[^]*404/);
  for (const url of unreadableUrls) expect(app.listStatusComments(1)[0]).toContain(url);
});

test('omits and reports an image that the model cannot decode, and continues the run', async () => {
  const rejectImages = ({ body }) => {
    if (body.messages[0].content.some(({ type }) => type === 'image')) throw new Error('Could not process image');
    return createPlannerReply();
  };
  const app = await startApp({ script: { planner: () => [rejectImages] } });
  app.allowedRefusals.push(/Could not process image/);
  const url = app.repo.addAttachment(JPEG, 'image/jpeg');

  await app.buildIssue({ body: `Wrong: ![total](${url})` });

  expect(app.listPrompts('planner')[1]).toContain('images could not be read');
  expect(app.listStatusComments(1)[0]).toMatch(/^\*\*Approved\*\*[^]*The model refused/);
  expect(app.listStatusComments(1)[0]).toContain(url);
});
