import { hasCheckPassed, listFindings, type Readiness, type ValidationEnvelope, type Verdict } from './verdict.ts';

type ReadinessInput = Pick<Verdict, 'envelopes' | 'checks' | 'criteria'>;

/** The precedence is FAIL, WAITING, WARN, PASS. No model's overall opinion is an input. */
export function computeReadiness(evidence: ReadinessInput): Readiness {
  const { envelopes, checks, criteria } = evidence;
  if (listFindings(evidence, 'blockers').length > 0) return 'FAIL';
  const hasVerifier = envelopes.some(({ layer }) => layer === 'verifier');
  if (listFindings(evidence, 'manual').length > 0 || !isChecked(checks) || (hasVerifier && !isVerified(criteria)))
    return 'WAITING';
  return listFindings(evidence, 'warnings').length > 0 ? 'WARN' : 'PASS';
}

export function getLayerStatus(envelope: ValidationEnvelope): Readiness | 'SKIPPED' {
  if (envelope.blockers.length > 0) return 'FAIL';
  if (envelope.manual.length > 0) return 'WAITING';
  if (envelope.warnings.length > 0) return 'WARN';
  return envelope.skipped === undefined ? 'PASS' : 'SKIPPED';
}

export function isChecked(checks: Verdict['checks']): boolean {
  return checks.some((check) => check.required && hasCheckPassed(check));
}

export function isVerified(criteria: Verdict['criteria']): boolean {
  const statuses = new Set(criteria.map(({ status }) => status));
  return statuses.has('satisfied') && !statuses.has('unanswered');
}
